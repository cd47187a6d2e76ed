"""TCX and GPX files, through expat: each point is a row, and each element in it that holds text is a column."""

from collections import defaultdict
from typing import Any, BinaryIO
from xml.parsers import expat

import polars as pl

from regimes.recording.columns.table import Table
from regimes.recording.formats.sport.activity import activity_table
from regimes.recording.options import MAX_NESTING, Options, check_nesting, check_width
from regimes.recording.time.stamps import parse_stamps
from regimes.runtime.errors import RegimesError

MAX_CELLS = 1 << 28

_POINTS = ("trackpoint", "trkpt")
_SPELLINGS = {
    "latitude": "lat latitudedegrees",
    "longitude": "lon longitudedegrees",
    "altitude": "ele altitudemeters",
    "distance": "distancemeters",
    "heart_rate": "hr heartrate heartratebpm",
    "cadence": "cad runcadence",
    "power": "watts powerinwatts",
    "temperature": "atemp temp",
    "water_temperature": "wtemp",
}
_OUR_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}


def read_track(file: BinaryIO, _: Options) -> Table:
    points, parser = _TrackPoints(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = points.open, points.close
    parser.CharacterDataHandler = points.texts.append
    parser.EntityDeclHandler = _refuse_entity
    # Some services write spaces before the declaration, which XML forbids.
    parser.Parse(file.read(1024).lstrip(), False)
    parser.ParseFile(file)
    if not points.count:
        raise RegimesError("This XML file has no track points. Of XML, only recorded TCX and GPX tracks are read.")
    if points.count * len(points.cells) > MAX_CELLS:
        raise RegimesError(f"The track has over {MAX_CELLS:,} cells, counting the empty ones, which is the limit.")
    columns = {}
    for name, cells in points.cells.items():
        texts = pl.Series(name, list(map(cells.get, range(points.count))), pl.String)
        typed = parse_stamps(texts) if name == "time" else texts.cast(pl.Float64, strict=False)
        columns[name] = typed if 2 * typed.count() > texts.count() else texts
    return activity_table(columns)


def _refuse_entity(*_: Any) -> None:
    raise RegimesError("The file declares an XML entity. No track needs one, so none is expanded.")


class _TrackPoints:
    """Collects the cells as expat meets the elements."""

    def __init__(self) -> None:
        self.cells: dict[str, dict[int, str]] = defaultdict(dict)
        self.texts: list[str] = []
        self.count = 0
        self._names: dict[str, str] = {}
        self._open: list[str] = []
        self._inside = False
        self._sport: str | None = None

    def open(self, tag: str, attributes: dict[str, str]) -> None:
        if (name := self._names.get(tag)) is None:
            check_width(len(self._names))
            bare = tag.rpartition(":")[2].lower()
            name = self._names[tag] = _OUR_NAMES.get(bare, bare)
        self._open.append(name)
        self.texts.clear()
        if len(self._open) > MAX_NESTING:
            check_nesting(len(self._open))
        if name in _POINTS:
            self._inside = True
            for key in ("lat", "lon") if attributes else ():
                self.cells[_OUR_NAMES[key]][self.count] = attributes.get(key, "")
            if self._sport:
                self.cells["sport"][self.count] = self._sport
        elif attributes and not self._inside:
            self._sport = attributes.get("Sport", self._sport)

    def close(self, _: str) -> None:
        name = self._open.pop()
        if name in _POINTS:
            self._inside = False
            self.count += 1
        elif self._inside and (text := "".join(self.texts).strip()):
            self.cells[self._open[-1] if name == "value" else name][self.count] = text
        self.texts.clear()
