"""Numbers, ranges and rhythms as text, with as many digits as tell them apart."""

from collections.abc import Iterable
from math import floor, isfinite, log10

_UNITS = (86400, "d"), (3600, "h"), (60, "min")


def digits_apart(values: Iterable[float], fewest: int = 4) -> int:
    """The fewest significant digits, from `fewest` to 12, at which different values read differently."""
    distinct = {f"{value:.12g}" for value in values if isfinite(value)}
    apart = (d for d in range(fewest, 12) if len({f"{float(value):.{d}g}" for value in distinct}) == len(distinct))
    return next(apart, 12)


def number(value: float, digits: int = 4) -> str:
    """`value` to so many significant digits, but with every digit before the point."""
    if not (isfinite(value) and 1e-5 <= abs(value) < 1e15):
        return f"{value + 0:.{digits}g}"
    text = f"{value:,.{max(digits - 1 - floor(log10(abs(value))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def value_span(low: float, high: float) -> str:
    """Two different values, to the second digit of their difference: "152 to 171"."""
    decimals = 1 - floor(log10(min(high - low, 1e300)))
    if not -12 < decimals < 7:
        digits = min(max(floor(log10(max(-low, high))) + decimals + 1, 2), 17)
        return f"{low:.{digits}g} to {high:.{digits}g}"
    return " to ".join(f"{round(end, decimals) + 0:,.{max(decimals, 0)}f}" for end in (low, high))


def rhythm_words(period: float, rate: float | None) -> str:
    """A period in rows as "1.8 Hz" above one cycle a second, as "period 24 h" below, and in rows without a rate."""
    if rate is not None and period < rate:
        return hertz(rate / period)
    return f"period {_period(period, rate)}"


def hertz(frequency: float) -> str:
    return f"{frequency:.1f} Hz" if frequency < 100 else f"{frequency:,.0f} Hz"


def frequency_span(low: float, high: float, rate: float | None) -> str:
    """A band in Hz (or in cycles a row, without a rate) as "8–13 Hz", or as periods if it is slow."""
    if rate is not None and high > 1:
        return f"{number(low, 2)}–{number(high, 2)} Hz"
    return f"periods of {_period((rate or 1) / high, rate)} to {_period((rate or 1) / low, rate)}"


def _period(rows: float, rate: float | None) -> str:
    if rate is None:
        return f"{number(rows, 3)} rows"
    size, unit = next((each for each in _UNITS if rows / rate >= 2 * each[0]), (1, "s"))
    return f"{number(rows / rate / size, 2)} {unit}"
