"""The model file: a zip archive of one JSON document and one buffer of arrays. docs/models.md gives the format."""

import json
import os
import zipfile
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import polars as pl
from msgspec import ValidationError

from regimes.persistence.codec import ArrayBuffer, Packer, checked, unpack
from regimes.persistence.format_1 import unpack_old
from regimes.persistence.recordings import InputRecord
from regimes.persistence.records import Inconsistent, ModelKind, Record, require
from regimes.runtime.errors import RegimesError
from regimes.runtime.files import staged

Model = TypeVar("Model")

FORMAT = "regimes-model"
VERSION = 2
MAX_DOCUMENT_BYTES = 32 << 20
MAX_ARRAY_BYTES = 256 << 20
KINDS = {"RegimeFinder": "finder", "BiclusTS": "biclusts", "DriftModel": "drift"}
"""The module of this package that has each estimator's `KIND`. It loads only when such a model is met."""

_DOCUMENT, _ARRAYS = "model.json", "arrays.bin"
_HEAD_BYTES = 30 + len(_DOCUMENT)
_MAX_DIRECTORY_BYTES = 1 << 16
_REUSE = 4
"""Arrays that are stored once and used in several places may come to this many times the limit."""


class SavedModel(NamedTuple):
    """All that a model file holds."""

    estimator: str
    settings: dict[str, Any]
    input: InputRecord
    state: Record


def write_model(path: str | os.PathLike[str], contents: Callable[[], SavedModel]) -> None:
    """Write what `contents` returns, or refuse if it fails a check. A failure leaves any earlier file as it was."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise RegimesError(f"{target} is a folder. Give the name of a file, such as {target / 'model.regimes'}.")
    if _holds_other_data(target):
        raise RegimesError(f"{target} is not a model file, and would be lost. Give another name, such as mine.regimes.")
    target = target.resolve() if target.is_symlink() else target
    try:
        members = _packed(contents())
        for name, limit in _limits().items():
            require(len(members[name]) <= limit, f"{name} would be larger than {limit >> 20} MB")
        # A file that would not open is found out now, while the model still exists.
        _unpacked(json.loads(members[_DOCUMENT]), members[_ARRAYS])
    except (TypeError, Inconsistent, ValidationError) as error:
        raise RegimesError(f"The model cannot be saved: {error}.") from error
    with staged(target.parent) as folder, zipfile.ZipFile(folder / target.name, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so equal models make equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def read_model(path: str | os.PathLike[str], build: Callable[[SavedModel], Model]) -> Model:
    """What `build` makes of a file's checked contents, in the current format. Any failure names the file."""
    try:
        file = Path(path).expanduser().open("rb")
    except IsADirectoryError as error:
        raise RegimesError(f"{path} is a folder. Name the file, such as {Path(path) / 'model.regimes'}.") from error
    except (OSError, ValueError) as error:
        raise RegimesError(f"Cannot open {path}: {getattr(error, 'strerror', None) or error}.") from error
    try:
        with file:
            return build(_read(file))
    except RegimesError as error:
        raise RegimesError(f"{path} {error}") from None
    except (Exception, pl.exceptions.PanicException) as error:
        # zipfile, zlib, json, NumPy and Polars each have their own ways to fail on damage.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
        raise RegimesError(f"{path} is damaged or cut short ({cause}). Copy it again, or fit again.") from error


def _starts_as_model(head: bytes) -> bool:
    """The first member's name comes at a fixed place, which tells a model that was cut short from any other file."""
    return b"PK\x03\x04".startswith(head[:4]) and _DOCUMENT.encode().startswith(head[30:_HEAD_BYTES])


def _holds_other_data(path: Path) -> bool:
    try:
        if not path.is_file():
            return path.exists()
        with path.open("rb") as file:
            return not _starts_as_model(file.read(_HEAD_BYTES))
    except OSError as error:
        raise RegimesError(f"Cannot write to {path}: {error.strerror}. Choose another place.") from error


def _limits() -> dict[str, int]:
    return {_DOCUMENT: MAX_DOCUMENT_BYTES, _ARRAYS: MAX_ARRAY_BYTES}


def _read(file: BinaryIO) -> SavedModel:
    foreign = RegimesError("is not a model file. `regimes find --out DIR` writes one, as DIR/model.regimes.")
    head = file.read(_HEAD_BYTES)
    if not _starts_as_model(head):
        raise foreign
    require(len(head) > 30, f"it has only {len(head)} bytes")
    size = file.seek(0, os.SEEK_END)
    if size > sum(_limits().values()) + _MAX_DIRECTORY_BYTES:
        raise RegimesError(f"is too large for a model file: the limit is {sum(_limits().values()) >> 20} MB.")
    # zipfile reads the whole directory at once, so bound it first. A ZIP64 locator would override the stated size.
    file.seek(max(size - 42, 0))
    locator, end = file.read(20), file.read(22)
    require(end[:4] == b"PK\x05\x06" and locator[:4] != b"PK\x06\x07", "its end is missing")
    require(int.from_bytes(end[12:16], "little") <= _MAX_DIRECTORY_BYTES, "it has too many members")
    with zipfile.ZipFile(file) as archive:
        document = json.loads(_member(archive, _DOCUMENT))
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise foreign
        require(type(document.get("version")) is int and document["version"] >= 1, "it has no version")
        if document["version"] > VERSION:
            raise RegimesError(
                f"has format version {document['version']}, from a newer release. This one reads versions up to "
                f"{VERSION}. Upgrade regimes."
            )
        return _unpacked(document, _member(archive, _ARRAYS))


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry, limit = archive.getinfo(name), _limits()[name]
    if entry.file_size > limit:
        raise RegimesError(f"is too large for a model file: its {name} is over the limit of {limit >> 20} MB.")
    require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "it is compressed in another way")
    with archive.open(entry) as member:
        # With a size, no more than that is inflated, whatever the stream holds.
        return member.read(entry.file_size + 1)


def _kind(estimator: str) -> ModelKind:
    require(estimator in KINDS, "its kind of model is unknown")
    kind: ModelKind = import_module(f"regimes.persistence.{KINDS[estimator]}").KIND
    return kind


def _packed(saved: SavedModel) -> dict[str, bytes]:
    packer = Packer()
    document = {"format": FORMAT, "version": VERSION, "written_by": version("regimes"), **packer.pack(saved._asdict())}
    text = json.dumps(document, allow_nan=False, separators=(",", ":"))
    return {_DOCUMENT: text.encode(), _ARRAYS: bytes(packer.buffer)}


def _unpacked(document: dict[str, Any], data: bytes) -> SavedModel:
    kind, arrays = _kind(document["estimator"]), ArrayBuffer(data, _REUSE * MAX_ARRAY_BYTES)
    if document["version"] == 1:
        # By way of a current document, so that what is migrated meets every check.
        members = _packed(_migrated(document, arrays, kind))
        return _unpacked(json.loads(members[_DOCUMENT]), members[_ARRAYS])
    settings, given, state = (unpack(document[part], arrays) for part in ("settings", "input", "state"))
    return SavedModel(document["estimator"], settings, checked(given, InputRecord), checked(state, kind.record))


def _migrated(document: dict[str, Any], arrays: ArrayBuffer, kind: ModelKind) -> SavedModel:
    settings = {name: unpack_old(node, arrays) for name, node in document["settings"].items()}
    state = unpack_old({"type": "state", "fields": document["state"]}, arrays)
    record = kind.from_format_1(state, settings)
    return SavedModel(document["estimator"], settings, InputRecord(state._several, {}), record)
