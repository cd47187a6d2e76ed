"""The options that every command with a FILE shares."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from regimes.cli.terminal import note

if TYPE_CHECKING:
    from regimes.recording import Recording

File = Annotated[str, Parameter(allow_leading_hyphen=True)]
"""A path, or - for standard input."""


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the files. Each option is worked out from the file unless it is given."""

    time: list[str] | None = None
    """The time column, a date and a time column as DATE,TIME, or "none"."""
    time_unit: Literal["ns", "us", "ms", "s", "min", "h", "d"] | None = None
    """The unit of a numeric time column."""
    timezone: str | None = None
    """The zone of the stamps, such as Europe/Lisbon."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates such as 03/04/24."""
    rate: float | None = None
    """Rows a second."""
    channels: list[str] | None = None
    """Use only these columns, as A,B,C."""
    exclude: list[str] | None = None
    """Set these columns aside, as A,B,C."""
    na_values: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """Numbers or words that mean "missing", as -9999,65535."""
    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1."""
    variable: list[str] | None = None
    """The arrays to take from a MATLAB or .npz file."""
    header_line: int | None = None
    """The line with the column names, from 1; 0 if there is none."""
    separator: str | None = None
    """The character between fields, "tab" or "space"."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: str | None = None
    """The text's encoding, such as gbk."""

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given, as arguments for `regimes.read`."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        if self.na_values:
            given["na_values"] = [value.strip() for entry in self.na_values for value in entry.split(",")]
        return given

    def read(self, file: str) -> "Recording":
        """Read `file`, and tell the user what was set aside or assumed."""
        from regimes.recording import read
        from regimes.recording.screening import EXCLUDED, NOT_CHOSEN, listed

        recording = read(file, **self.options)
        for reason in dict.fromkeys(recording.set_aside.values()):
            if reason not in (EXCLUDED, NOT_CHOSEN):
                columns = [column for column, why in recording.set_aside.items() if why == reason]
                note(f"{recording.name}: set aside as {reason}: {listed(columns)}.")
        for remark in recording.notes:
            note(f"{recording.name}: {remark}")
        return recording
