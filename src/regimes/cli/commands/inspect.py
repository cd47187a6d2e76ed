"""`regimes inspect`: what was read."""

import json as json_module
from typing import TYPE_CHECKING, Any

from regimes.cli.reading import File, ReadingOptions
from regimes.cli.terminal import showing_progress
from regimes.presentation.text import printable

if TYPE_CHECKING:
    from collections.abc import Iterator

_SHOWN_GAPS = 5


def inspect(file: File, /, *, json: bool = False, reading: ReadingOptions = ReadingOptions()) -> None:
    """Show what is read from a file: its rows, rate and gaps, and each column's range, missing share and fate.

    Parameters
    ----------
    file
        The recording, or - for standard input.
    json
        Print one JSON document.
    """
    from regimes.recording import Recording, read
    from regimes.recording.overview import overview

    with showing_progress():
        found: Recording | list[Recording] = read(file, **reading.options)
        overviews = [overview(reading.prepared(each)) for each in (found if isinstance(found, list) else [found])]
    if json:
        facts = {"recordings": overviews} if reading.by else overviews[0]
        print(json_module.dumps({"version": 1, **facts}, default=str, allow_nan=False))
    else:
        print("\n\n".join("\n".join(map(printable, _lines(facts))) for facts in overviews))


def _lines(facts: dict[str, Any]) -> "Iterator[str]":
    from regimes.recording.columns.screening import listed

    yield f"{facts['name']}: {facts['rows']:,} rows, {len(facts['channels']):,} channel(s)"
    if time := facts["time"]:
        origin = f"from {time['column']}" if time["column"] else "from the rate"
        yield f"time  {origin}, {_moment(time['first'])} to {_moment(time['last'])}"
    else:
        yield "time  none; give --time or --rate to get results in time"
    if rate := facts["rate"]:
        yield f"rate  {rate:.6g} Hz" + (f" (a row every {1 / rate:.6g} s)" if rate < 1 else "")
    gaps = facts["gaps"]
    yield f"gaps  {len(gaps):,}" if gaps else "gaps  none"
    for gap in gaps[:_SHOWN_GAPS]:
        yield f"      before row {gap['row']:,}" + (f": {_moment(gap['from'])} to {_moment(gap['to'])}" if time else "")
    if len(gaps) > _SHOWN_GAPS:
        yield f"      and {len(gaps) - _SHOWN_GAPS:,} more"
    yield ""
    yield from _aligned([["column", "unit", "min", "max", "missing", "fate"], *map(_cells, facts["columns"])])
    if counts := [f"{name[:40]!r} ({count:,})" for name, count in facts["annotations"].items()]:
        yield ""
        yield f"annotations, for --truth annotations: {listed(counts)}"
    if facts["notes"]:
        yield ""
    yield from (f"note: {note}" for note in facts["notes"])


def _moment(time: Any) -> str:
    return f"{time:.12g} s" if isinstance(time, float) else str(time)


def _cells(column: dict[str, Any]) -> list[str]:
    low, high = ("" if column[end] is None else f"{column[end]:.7g}" for end in ("min", "max"))
    missing = "<0.1%" if 0 < column["missing"] < 0.001 else f"{column['missing']:.1%}"
    return [printable(column["name"])[:60], printable(column["unit"] or "")[:20], low, high, missing, column["fate"]]


def _aligned(rows: list[list[str]]) -> "Iterator[str]":
    from rich.cells import cell_len

    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            gap + cell if 2 <= at <= 4 else cell + gap for at, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        ]
        yield "  ".join(cells).rstrip()
