"""The folder of `--out`: all its files or none, and never over an input or a model that the user has edited."""

import filecmp
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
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
        kept = _keep_edited_model(out, folder) if MODEL_FILE in written else None
    if kept:
        note(f"The earlier {out / MODEL_FILE} {kept}.")
    if left := [name for name in _RESULTS if name not in written and (out / name).exists() and not was_read(name)]:
        note(f"{out} also holds files that are not from this run: {', '.join(left)}.")


def _keep_edited_model(out: Path, staging: Path) -> str | None:
    """Stage a copy of the model in `out` under a free name, if no new fit can replace it. Returns what to say."""
    from regimes.models.loading import load

    if not (earlier := out / MODEL_FILE).is_file():
        return None
    try:
        if not getattr(load(earlier), "is_edited_", False):
            return None
        why = "has your names or merges"
    except RegimesError:
        why = "cannot be opened by this release"
    paths = (out / f"model-edited{f'-{number}' * (number > 1)}.regimes" for number in count(1))
    kept = next(path for path in paths if not path.exists() or filecmp.cmp(path, earlier, shallow=False))
    shutil.copy2(earlier, staging / kept.name)
    return f"{why}, so it is kept as {kept}"
