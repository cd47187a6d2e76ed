"""Tell a file's format from its first bytes."""

import re
from typing import BinaryIO

from regimes.recording.formats.archives import member_names
from regimes.recording.formats.companions import format_by_header_beside
from regimes.recording.formats.json_records import json_form
from regimes.runtime.errors import RegimesError

_HEAD_BYTES = 1 << 16
_HDF5 = rb"\x89HDF\r\n\x1a\n"
_VARIABLE = rb"[A-Za-z_][\w.]*\0"
# Each takes in enough of the format that no table's first words can match it.
_SIGNATURES = {
    "Parquet": rb"PAR1[\0-\x08\x0e-\x1f]",
    "Arrow": rb"ARROW1\0\0",
    "Arrow stream": rb"\xff{4}...\0.\0\0\0",
    "NumPy": rb"\x93NUMPY",
    "MATLAB 7.3": rb"MATLAB 7\.3 MAT-file|MATLAB .{505}" + _HDF5,
    "MATLAB": rb"MATLAB \d\.\d MAT-file"
    rb"|[\0-\x34]\0\0\0.{8}[\0\1]\0\0\0.\0\0\0" + _VARIABLE + rb"|\0\0[\3\4].{9}\0\0\0[\0\1]\0\0\0." + _VARIABLE,
    "HDF5": rb"(?:.{512}|.{1024}|.{2048}|.{4096})?" + _HDF5,
    "EDF": rb"(?:0 {7}|\xffBIOSEMI)[^\n]{160}[ \d]\d\D[ \d]\d\D",
    "FIF": rb"\0\0\0\x64\0\0\0\x1f",
    "BrainVision": rb"(?:\xef\xbb\xbf)?Brain ?Vision [\w -]{0,40}(?:Header|Marker) File",
    "FIT": rb"[\x0c\x0e].{7}\.FIT",
    "XML": rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!DOCTYPE|gpx|TrainingCenterDatabase)|\xff\xfe<\0\?\0x\0",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04|PK\x05\x06",
}
_EXPORT = "Export the recording as CSV, Parquet or EDF."
_UNPACK = "Unpack it, and give the file or the folder."
_NOT_READ = {
    rb"%PDF-": ("a PDF document", _EXPORT),
    rb"\x89PNG|\xff\xd8\xff": ("an image", _EXPORT),
    rb"SQLite format 3\0": ("an SQLite database", "In Python, give regimes.read the table that a query returns."),
    rb"TDSm.\0": ("a TDMS file", "In Python, give regimes.read the data frame that npTDMS makes of it."),
    rb"MDF {5}\d": ("an MDF file", "In Python, give regimes.read the data frame that asammdf makes of it."),
    rb"CDF[\1\2\5]": ("a netCDF 3 file", "In Python, give regimes.read the result of xarray.open_dataset."),
    rb"GDF \d\.\d\d": ("a GDF file", "In Python, give regimes.read the result of mne.io.read_raw_gdf."),
    rb"XDF:[\1\4\x08]": ("an XDF file", _EXPORT),
    rb"RIFF....WAVE": ("a WAV file", "In Python, give regimes.read the samples and their rate."),
    rb"\x80[\2-\5]": ("a Python pickle", "Loading one can run any code. If you trust it, load it in Python."),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": ("a 7z, RAR, Zstandard or tar archive", _UNPACK),
}


def format_of(file: BinaryIO) -> str:
    """A key of the readers in `detection`. Only a format of several files is told by its name."""
    head = file.read(_HEAD_BYTES)
    found = next((name for name, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)
    if found in (None, "MATLAB", "MATLAB 7.3"):
        found = format_by_header_beside(file) or found
    if found == "zip":
        members = member_names(file)
        is_workbook = not {"[Content_Types].xml", "content.xml"}.isdisjoint(members)
        found = (
            "Excel" if is_workbook else "NumPy" if members and all(each.endswith(".npy") for each in members) else found
        )
    for signature, (what, cure) in _NOT_READ.items() if found is None else ():
        if re.match(signature, head, re.DOTALL):
            raise RegimesError(f"This is {what}, which is not read. {cure}")
    file.seek(0)
    return found or json_form(head) or "text"
