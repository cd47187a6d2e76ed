"""Users' text, kept as text in terminals and spreadsheets."""

from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode() for character in text
    )


def write_table(table: "pl.DataFrame", path: Path | IO[bytes], separator: str = ",", **settings: Any) -> None:
    """Write delimited text in which no cell or column name is a live formula in a spreadsheet."""
    import polars as pl  # here, so that printing an error does not load it

    formula = r"^(\s*[=+\-@]|[\t\r])"
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    inert = table.with_columns(pl.col(pl.String).str.replace(formula, "'$1"))
    inert.rename(dict(zip(table.columns, names, strict=True))).write_csv(path, separator=separator, **settings)
