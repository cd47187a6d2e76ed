"""The model file: a zip archive of one JSON document and one buffer of arrays. docs/models.md gives the format."""

import json
import os
import zipfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from sklearn.utils.validation import check_is_fitted

from regimes.models.base import RegimeModel
from regimes.persistence.codec import Packer, Unpacker
from regimes.persistence.schema import Inconsistent, Kind, require
from regimes.runtime.errors import RegimesError
from regimes.runtime.files import staged

FORMAT = "regimes-model"
VERSION = 1
MAX_DOCUMENT_BYTES = 32 << 20
MAX_ARRAY_BYTES = 256 << 20

# Each has a module of the same name in `stored`, which loads only when such a model is met.
_KINDS = {"RegimeFinder": "finder", "BiclusTS": "biclusts", "DriftModel": "drift"}
_DOCUMENT, _ARRAYS = "model.json", "arrays.bin"
_MAX_DIRECTORY_BYTES = 1 << 16
_REUSE = 4
"""Arrays that are stored once and used in several places may come to this many times the limit."""


def save(model: Any, path: str | os.PathLike[str]) -> None:
    check_is_fitted(model)
    target = Path(path).expanduser()
    if target.is_dir():
        raise RegimesError(f"{target} is a folder. Give the name of a file, such as {target / 'model.regimes'}.")
    target = target.resolve() if target.is_symlink() else target
    try:
        members = _packed(model)
        for name, limit in _limits().items():
            require(len(members[name]) <= limit, f"{name} would be larger than {limit >> 20} MB")
        # A file that would not open is found out now, while the model still exists.
        _unpacked(json.loads(members[_DOCUMENT]), bytearray(members[_ARRAYS]))
    except (TypeError, Inconsistent) as error:
        raise RegimesError(f"The model cannot be saved: {error}.") from error
    with staged(target.parent) as folder, zipfile.ZipFile(folder / target.name, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so equal models make equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted `RegimeFinder`, `BiclusTS` or `DriftModel` in a model file. Nothing in the file is run as code."""
    try:
        file = Path(path).expanduser().open("rb")
    except IsADirectoryError as error:
        raise RegimesError(f"{path} is a folder. Name the file, such as {Path(path) / 'model.regimes'}.") from error
    except (OSError, ValueError) as error:
        raise RegimesError(f"Cannot open {path}: {getattr(error, 'strerror', None) or error}.") from error
    try:
        with file:
            return _read(file)
    except RegimesError as error:
        raise RegimesError(f"{path} {error}") from None
    except (Exception, pl.exceptions.PanicException) as error:
        # zipfile, zlib, json, NumPy and Polars each have their own ways to fail on damage.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise RegimesError(f"{path} is damaged or cut short ({cause}). Copy it again, or fit again.") from error


def _limits() -> dict[str, int]:
    return {_DOCUMENT: MAX_DOCUMENT_BYTES, _ARRAYS: MAX_ARRAY_BYTES}


def _read(file: BinaryIO) -> Any:
    foreign = RegimesError("is not a model file. `regimes find --out DIR` writes one, as DIR/model.regimes.")
    # The first member's name comes at a fixed place, which tells a model that was cut short from any other file.
    head = file.read(30 + len(_DOCUMENT))
    require(len(head) > 30 or not b"PK\x03\x04".startswith(head[:4]), f"it has only {len(head)} bytes")
    if head[:4] != b"PK\x03\x04" or not _DOCUMENT.encode().startswith(head[30:]):
        raise foreign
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
        return _unpacked(document, bytearray(_member(archive, _ARRAYS)))


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry, limit = archive.getinfo(name), _limits()[name]
    if entry.file_size > limit:
        raise RegimesError(f"is too large for a model file: its {name} is over the limit of {limit >> 20} MB.")
    require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "it is compressed in another way")
    with archive.open(entry) as member:
        # With a size, no more than that is inflated, whatever the stream holds.
        return member.read(entry.file_size + 1)


def _kind(name: str) -> Kind:
    kind: Kind = import_module(f"regimes.persistence.{_KINDS[name]}").KIND
    return kind


def _state_hints(kind: Kind) -> dict[str, Any]:
    """The attributes that the estimator's classes annotate, less the one that is made from the others."""
    own = (base for base in kind.estimator.__mro__ if base.__module__.startswith("regimes."))
    return {name: hint for base in own for name, hint in base.__annotations__.items() if name != "finding_"}


def _packed(model: Any) -> dict[str, bytes]:
    name, own_type = type(model).__name__, type(model)
    if name not in _KINDS or own_type is not _kind(name).estimator:
        raise TypeError(f"a model file holds one of {', '.join(_KINDS)}, not a {name}")
    kind = _kind(name)
    packer, hints, settings = Packer(kind.types), _state_hints(kind), model.get_params(deep=False)
    for attribute in vars(model).keys() - hints.keys() - {"finding_"}:
        require(not attribute.endswith("_"), f"{name} does not declare {attribute}")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": version("regimes"),
        "estimator": name,
        "settings": {setting: packer.pack(value) for setting, value in settings.items()},
        "state": {attribute: packer.pack(getattr(model, attribute)) for attribute in hints},
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":"))
    return {_DOCUMENT: text.encode(), _ARRAYS: bytes(packer.buffer)}


def _unpacked(document: dict[str, Any], buffer: bytearray) -> Any:
    require(document["estimator"] in _KINDS, "its kind of model is unknown")
    kind = _kind(document["estimator"])
    unpacker, hints = Unpacker(kind.types, buffer, _REUSE * MAX_ARRAY_BYTES), _state_hints(kind)
    model = kind.estimator(**{name: unpacker.unpack(node) for name, node in document["settings"].items()})
    require(document["state"].keys() == hints.keys(), "its state is incomplete")
    vars(model).update(unpacker.typed(document["state"], hints))
    kind.check(model)
    return model._keep(model.own_finding_, model.naming_) if isinstance(model, RegimeModel) else model
