"""Each format through `regimes.read`, beside the bare library that decodes it.

python -m benchmarks.reading.formats [NAME ...]

Times are processor seconds: the best of three runs, which alternate with the library's.
"""

import json
import sys
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import edfio
import fitdecode
import h5py
import mne
import numpy as np
import polars as pl
import wfdb
from python_calamine import CalamineWorkbook
from scipy.io import loadmat

import regimes
from benchmarks.timing import best_seconds
from tests.format_writers import SPORT, WRITERS

RATE = 250
SIGNALS, TABLE, ACTIVITY = (500_000, 16), (50_000, 8), (20_000, 2)


def hdf5(path: Path) -> object:
    with h5py.File(path) as file:
        return file["run/data"][()]


def workbook(path: Path) -> object:
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def through_mne(path: Path) -> object:
    return mne.io.read_raw(path, verbose="error").get_data()


LIBRARIES: dict[str, tuple[tuple[int, int], str, Callable[[Path], object]]] = {
    "a.fit": (ACTIVITY, "fitdecode", lambda path: list(fitdecode.FitReader(path))),
    "a.tcx": (ACTIVITY, "ElementTree", ElementTree.parse),
    "a.gpx": (ACTIVITY, "ElementTree", ElementTree.parse),
    "a.json": (TABLE, "json", lambda path: json.loads(path.read_bytes())),
    "a.jsonl": (TABLE, "json", lambda path: list(map(json.loads, path.read_text().splitlines()))),
    "a.xlsx": (TABLE, "calamine", workbook),
    "a.zip": (SIGNALS, "zipfile, Polars", lambda path: pl.read_csv(zipfile.ZipFile(path).read("export/data.csv"))),
    "a.parquet": (SIGNALS, "Polars", pl.read_parquet),
    "a.h5": (SIGNALS, "h5py", hdf5),
    "v73.mat": (SIGNALS, "h5py", hdf5),
    "v5.mat": (SIGNALS, "SciPy", loadmat),
    "a.edf": (SIGNALS, "edfio", lambda path: [signal.data for signal in edfio.read_edf(path).signals]),
    "a.hea": (SIGNALS, "wfdb", lambda path: wfdb.read_record(path, layout="expanded")),
    "a.vhdr": (SIGNALS, "MNE", through_mne),
    "a.set": (SIGNALS, "MNE", through_mne),
    "a_raw.fif": (SIGNALS, "MNE", through_mne),
}


def main() -> None:
    print(f"{'file':<12}{'rows':>9}{'channels':>9}{'read':>8}{'library':>9}{'ratio':>7}")
    for name in sys.argv[1:] or LIBRARIES:
        shape, library, bare = LIBRARIES[name]
        values = np.random.default_rng(0).integers(40, 200, size=shape).astype(float)
        with TemporaryDirectory() as folder:
            path = Path(folder, name)
            WRITERS[name](path, values, [f"c{at}" for at in range(shape[1])], 1 if name in SPORT else RATE)
            jobs = partial(regimes.read, path), partial(bare, path)
            runs = [[best_seconds(job, 1, not turn, time.process_time) for job in jobs] for turn in range(3)]
        ours, theirs = np.min(runs, axis=0)
        print(
            f"{name:<12}{shape[0]:>9,}{shape[1]:>9}{ours:>8.3f}{theirs:>9.3f}{ours / theirs:>7.2f}  {library}",
            flush=True,
        )


if __name__ == "__main__":
    main()
