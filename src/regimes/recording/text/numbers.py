"""Numbers, from text as people and programs write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import polars as pl

from regimes.recording.options import option
from regimes.runtime.errors import RegimesError

MISSING = frozenset(
    {
        *("na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "nd", "n.d.", "<na>", "\\n"),
        *("-", "--", "---", "–", "—", ".", "?", "*", "inf", "-inf", "+inf", "infinity", "-infinity", "∞", "-∞"),
        *("#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"),
        *("1.#ind", "-1.#ind", "1.#inf", "-1.#inf", "1.#qnan", "-1.#qnan"),
    }
)
PADDING = ' \t\r"\u00a0\ufeff\x1a`;'
_TRUTHS = {"true": "1", "false": "0"}
_SPACERS = " '’\u00a0\u202f\u2009"
_DECORATION = r"^['$€£]\s*|\s*[%$€£]$"
_NEGATIVE = r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$"  # as accountants write it
_WITH_UNIT = re.compile(r"[-+]?[0-9.,]+ ?([^\d\s.,:-][^\d\s]{0,7}(?:(?<=[a-z])[23])?)")


def _pattern(decimal: str) -> str:
    point, thousands = re.escape(decimal), "," if decimal == "." else "."
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACERS}][0-9]{{3}})+)"
    return rf"^[-+−]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eEdD][-+−]?[0-9]+)?$"


_NUMBER = {decimal: re.compile(_pattern(decimal)) for decimal in ".,"}


def is_number(text: str, decimals: str = ".,") -> bool:
    """Whether stripped `text` is a number, with one of these decimal marks."""
    if len(text) > 400:
        return False
    if _NUMBER[decimals[0]].match(text):
        return True
    bare = text
    if text.strip("0123456789.,").removeprefix("-") or text.endswith("-"):
        bare = re.sub(_NEGATIVE, r"-\1\2", re.sub(_DECORATION, "", unicodedata.normalize("NFKC", text)))
    return any(_NUMBER[decimal].match(bare) for decimal in decimals) or bare.lower() in _TRUTHS


def is_long_integer(text: str) -> bool:
    """Whether `text` is an integer that a float may round."""
    return len(text) > 15 and text.lstrip("-").isdigit()


def shared_unit(cells: Sequence[str]) -> str:
    """The one unit that follows the number in most of these cells, as in "21.5 °C"; "" if there is none."""
    units = [match[1] for match in map(_WITH_UNIT.fullmatch, cells) if match]
    return units[0] if len(set(units)) == 1 and len(units) > len(cells) / 2 else ""


def is_missing(text: str, na_values: Sequence[str] = ()) -> bool:
    return not text or text.lower() in MISSING or text in na_values


def decimal_mark(cells: Iterable[str], usual: str | None) -> str | None:
    """The decimal mark that these cells show. If they fit both (1,234), it is `usual`, or else an error.

    None if no cell has a mark.
    """
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in cells:
        if "," in cell or "." in cell:
            fits = [decimal for decimal in votes if _NUMBER[decimal].match(cell)]
            fits = fits or [decimal for decimal in votes if is_number(cell, decimal)]
            if len(fits) == 1:
                votes[fits[0]] += 1
                if abs(votes["."] - votes[","]) > 4:
                    break
            elif fits:
                doubtful = cell
    if any(votes.values()):
        return max(votes, key=lambda decimal: votes[decimal])
    if doubtful is None or usual is not None:
        return usual if doubtful else None
    if "," not in doubtful:
        return "."
    raise _doubt(doubtful)


def check_not_thousands(cells: Sequence[str], decimal: str) -> None:
    """Refuse to take a mark as decimal in a column like 987, 1.002, 1.234, where it is likelier to mark thousands."""
    grouped = re.compile(rf"-?[1-9][0-9]{{0,2}}{re.escape(decimal)}[0-9]{{3}}")
    marked = (cell for cell in cells if decimal in cell)
    example = next(marked, "")
    if grouped.fullmatch(example) and all(map(grouped.fullmatch, marked)):
        plain = {cell for cell in cells if len(cell) > 1 and cell.isdigit()}
        if len(plain) >= 3:
            raise _doubt(example)


def _doubt(cell: str) -> RegimesError:
    return RegimesError(
        f"The mark in {cell!r} may stand for decimals or for thousands. Give the decimal mark with {option('decimal')}."
    )


def parse_numbers(
    texts: pl.Series, decimal: str = ".", na_values: Sequence[str] = (), whole: bool = False
) -> tuple[pl.Series, pl.Series]:
    """The numbers in `texts`, and the positions of the cells that hold something else.

    Empty cells and stray words give null, and the spellings of a missing value NaN. With `whole`, integers are kept
    exact, unless a cell holds a fraction.
    """
    if decimal == ",":
        plain = texts.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False)
    else:
        numbers = texts.cast(pl.Float64, strict=False)
    strays = pl.Series(dtype=pl.UInt32)
    if numbers.null_count() > texts.null_count():
        unread = (numbers.is_null() & texts.is_not_null()).arg_true()
        rest = texts.gather(unread).str.strip_chars(PADDING)
        spellings = rest.unique()
        meanings = spellings.to_frame("text").select(_spelled_out(pl.col("text"), decimal, na_values)).to_series()
        more = rest.replace_strict(spellings, meanings, return_dtype=pl.Float64)
        numbers = numbers.scatter(unread, more)
        strays = unread.filter(more.is_null() & (rest != ""))
    if whole:
        integers = texts.str.strip_chars().cast(pl.Int128, strict=False)
        if integers.count() == numbers.is_finite().sum():
            return integers, strays
    return numbers, strays


def _spelled_out(text: pl.Expr, decimal: str, na_values: Sequence[str]) -> pl.Expr:
    bare = text.str.normalize("NFKC").str.replace_all(_DECORATION, "").str.replace(_NEGATIVE, "-${1}${2}")
    bare = bare.str.to_lowercase().replace(_TRUTHS)
    missing = text.str.to_lowercase().is_in(list(MISSING)) | text.is_in(list(na_values))
    # The other mark counts as decimal where it cannot mark thousands, as in a file that two programs wrote.
    readings = []
    for mark in (decimal, "," if decimal == "." else "."):
        letters = {**dict.fromkeys(_SPACERS + ".,", ""), mark: ".", "−": "-", "d": "e"}
        number = bare.str.replace_many(list(letters), list(letters.values())).cast(pl.Float64, strict=False)
        readings.append(pl.when(bare.str.contains(_pattern(mark))).then(number))
    return pl.when(missing).then(float("nan")).otherwise(pl.coalesce(readings))


def stray_note(column: str, count: int, example: str) -> str:
    return f"{column} has {count:,} cell(s) that are not numbers, such as {example[:40]!r}. They count as missing."
