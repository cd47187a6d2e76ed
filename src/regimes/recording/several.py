"""Many recordings at once, of which a bad file costs only itself."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from regimes.engine.rows import side_by_side
from regimes.engine.source import Result
from regimes.recording.formats.detection import blaming
from regimes.recording.reader import read
from regimes.recording.recording import Recording
from regimes.recording.stream.cluster import Cluster, client_for
from regimes.recording.stream.cutting import is_large
from regimes.runtime.errors import RegimesError


def read_each(
    files: Sequence[str], work: Callable[[Recording], Result], **options: Any
) -> list[tuple[Recording, Result] | RegimesError]:
    """For each recording in the files, in order: itself and what `work` makes of it, or the error that names it."""
    remote = 0 if options.get("scheduler") is None else Cluster(client_for(options["scheduler"])).remote_threads
    if options.get("stream") is None and is_large([Path(file).expanduser() for file in files]):
        options["stream"] = True

    names = names_with_folders(files)

    def attempt(file: str) -> list[tuple[Recording, Result] | RegimesError]:
        try:
            found: Recording | list[Recording] = read(file, **options)
        except RegimesError as error:
            return [RegimesError(str(error).replace(Path(file).name, names[file], 1)) if file in names else error]
        recordings = found if isinstance(found, list) else [found]
        for recording in recordings if file in names else ():
            recording.name = recording.name.replace(Path(file).name, names[file], 1)
        return [_worked_on(recording, work) for recording in recordings]

    return [outcome for outcomes in side_by_side(attempt, files, remote) for outcome in outcomes]


def _worked_on(recording: Recording, work: Callable[[Recording], Result]) -> tuple[Recording, Result] | RegimesError:
    try:
        with blaming(recording.name):
            return recording, work(recording)
    except RegimesError as error:
        return error


def names_with_folders(files: Sequence[str]) -> dict[str, str]:
    """For the files that share a name, their paths from where those part: monday/data.csv and tuesday/data.csv."""
    by_name: dict[str, dict[str, Path]] = {}
    for file in files:
        by_name.setdefault(Path(file).name, {})[file] = Path(file).expanduser().absolute()
    names: dict[str, str] = {}
    for paths in by_name.values():
        if len(set(paths.values())) > 1:
            shared = len(Path(os.path.commonpath(list(paths.values()))).parts)
            names |= {file: Path(*path.parts[shared:]).as_posix() for file, path in paths.items()}
    return names
