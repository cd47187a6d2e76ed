"""The options that every command with a FILE shares."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from cyclopts import Parameter

from regimes.cli.terminal import complain, note
from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from regimes.recording import Recording
    from regimes.steps import Step

Result = TypeVar("Result")

_NAMED_IN_NOTES = 3

File = Annotated[str, Parameter(allow_leading_hyphen=True)]
"""A file, a folder of parts, or - for standard input."""


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """How to read the files. Each option is worked out from the file unless it is given."""

    time: list[str] | None = None
    """The time column, a date and a time column as DATE,TIME, or "none"."""
    time_unit: Literal["ns", "us", "ms", "s", "min", "h", "d"] | None = None
    """The unit of a numeric time column."""
    time_format: str | None = None
    """The spelling of the times in strptime's codes, such as "%d.%m.%Y %H:%M"."""
    timezone: str | None = None
    """The zone of the stamps, such as Europe/Lisbon."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates such as 03/04/24."""
    rate: float | None = None
    """Rows a second."""
    channels: list[str] | None = None
    """Use only these columns, as A,B,C. A status column gives a channel for each of its values."""
    exclude: list[str] | None = None
    """Set these columns aside, as A,B,C."""
    series: list[str] | None = None
    """In a long table, the column that names each row's sensor or device; or "none"."""
    by: list[str] | None = None
    """The column that names each row's engine, person or trial: each becomes a recording."""
    na_values: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """Numbers or words that mean "missing", as -9999,65535."""
    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1; or a file in a zip archive."""
    variable: list[str] | None = None
    """The arrays to take from a MATLAB, HDF5, JSON or .npz file."""
    header_line: int | None = None
    """The line with the column names, from 1; 0 if there is none."""
    last_line: int | None = None
    """The last line to read, where something else follows the table."""
    separator: str | None = None
    """The character between fields, "tab" or "space"."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: str | None = None
    """The text's encoding, such as gbk."""
    stream: Annotated[bool | None, Parameter(negative="--no-stream")] = None
    """Read a piece at a time, in bounded memory. Default: for large files."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers read the files."""
    prepare: list[str] | None = None
    """A step to take after reading; may be repeated. As in 'channels HR speed', 'rows 500 end', 'times 09:30 11:00',
    'outliers 6', 'outlier-rows 6', 'drop HR > 220', 'replace HR > 220 with missing' or 'rescale zscore'."""

    @property
    def steps(self) -> "tuple[Step, ...]":
        from regimes.steps import Step

        return tuple(map(Step.parse, self.prepare or ()))

    def prepared(self, recording: "Recording") -> "Recording":
        """The recording after the steps of `--prepare`."""
        if not self.prepare:
            return recording
        from regimes.steps import prepared

        return prepared(recording, self.steps, self.options)

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given, as arguments for `regimes.read`."""
        given = {name: value for name, value in asdict(self).items() if value is not None and name != "prepare"}
        if self.na_values:
            given["na_values"] = [value.strip() for entry in self.na_values for value in entry.split(",")]
        return given

    def recordings(self, file: str, **more: Any) -> "list[Recording]":
        """The recording in `file`, or with `--by` all of them. Tells the user what was set aside or assumed."""
        from regimes.recording import read

        found: Recording | list[Recording] = read(file, **self.options, **more)
        recordings = found if isinstance(found, list) else [found]
        _tell(recordings)
        return [self.prepared(recording) for recording in recordings]

    def each(self, files: Sequence[str], work: "Callable[[Recording], Result]") -> tuple[list[Result], list[str]]:
        """Read the files and do `work` on each, several at a time. Return the results, and why any file failed.

        A bad file among several is reported and left out.
        """
        from regimes.recording.several import read_each

        if len(files) == 1:
            return [work(recording) for recording in self.recordings(files[0])], []
        recordings, results, left_out = [], [], []
        for outcome in read_each(files, lambda recording: work(self.prepared(recording)), **self.options):
            if isinstance(outcome, RegimesError):
                complain(f"{outcome} This file is left out.")
                left_out.append(str(outcome))
            else:
                recordings.append(outcome[0])
                results.append(outcome[1])
        _tell(recordings)
        if not results:
            raise RegimesError(f"None of the {len(files):,} files could be used.")
        return results, left_out

    def read_all(self, files: Sequence[str]) -> "tuple[list[Recording], list[str]]":
        """The recordings that can be read, and why any file cannot."""
        return self.each(files, lambda recording: recording)


def _tell(recordings: "Sequence[Recording]") -> None:
    """Note what was set aside or assumed. A remark that holds for many recordings is made once."""
    from regimes.recording.columns.screening import EXCLUDED, NOT_CHOSEN, RUN_NAMES, STATUS, listed

    about: dict[str, list[str]] = {}
    for recording in recordings:
        columns: dict[str, list[str]] = {}
        for column, reason in recording.set_aside.items():
            if reason not in (EXCLUDED, NOT_CHOSEN, RUN_NAMES, STATUS):
                columns.setdefault(reason, []).append(column)
        for remark in [*(f"set aside as {why}: {listed(names)}." for why, names in columns.items()), *recording.notes]:
            about.setdefault(remark, []).append(recording.name)
    for remark, names in about.items():
        for name in names if len(names) <= _NAMED_IN_NOTES else [listed(names, most=1)]:
            note(f"{name}: {remark}")
