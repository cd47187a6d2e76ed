"""The folder of `--out`: all its files or none, and never over an input."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from regimes.cli.terminal import note, working
from regimes.runtime.errors import RegimesError
from regimes.runtime.files import staged

MODEL_FILE = "model.regimes"
_TABLES = (
    "episodes",
    "channels",
    "time_spent",
    "power",
    "days",
    "set_aside",
    "labels",
    "segments",
    "scores",
    "weights",
    "sources",
    "alarms",
)
_EVENTS = ("events.tsv", "annotations.edf", "regimes-annot.fif")
_RESULTS = (MODEL_FILE, "report.html", *_EVENTS, *(f"{table}.csv" for table in _TABLES))

Inputs = Sequence[str | Path]


@contextmanager
def writing(out: Path, inputs: Inputs) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `out`. Results that they do not replace are kept, with a note."""
    out = out.expanduser()
    read = [path for file in inputs if (path := Path(file).expanduser()).exists()]

    def was_read(name: str) -> bool:
        return (out / name).exists() and any(map((out / name).samefile, read))

    with working(), staged(out) as folder:
        yield folder
        written = sorted(path.name for path in folder.iterdir())
        if name := next(filter(was_read, written), None):
            raise RegimesError(f"The results would replace {out / name}, which is an input. Give another --out.")
    if left := [name for name in _RESULTS if name not in written and (out / name).exists() and not was_read(name)]:
        note(f"{out} also holds files that are not from this run: {', '.join(left)}.")
