"""The one error that users see, and the checks on settings that raise it."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real


class RegimesError(ValueError):
    """Bad input or settings. The message is one line that names the cause and the cure."""


def missing_extra(extra: str, needed_by: str) -> RegimesError:
    """The error to raise when `needed_by`, such as "The workbench", lacks the libraries of an optional extra."""
    # The project is on no package index, where its bare name would fail or fetch a stranger's package.
    return RegimesError(
        f"{needed_by} needs the extra {extra!r}. In a checkout of regimes, run: "
        f'python -m pip install ".[{extra}]"; or, with its git URL: python -m pip install "regimes[{extra}] @ git+URL"'
    )


def did_you_mean(name: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known name, or lists some when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if near := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    listed = ", ".join(repr(candidate) for candidate in list(known)[:12])
    return f"Choose from {listed}{', …' if len(known) > 12 else '.'}"


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise RegimesError(f"{setting} cannot be {value!r}. {did_you_mean(str(value), choices)}")


def check_count(setting: str, value: object, at_least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise RegimesError(f"{setting} must be a whole number of at least {at_least}, not {value!r}.")


def check_number(setting: str, value: object, low: float = 0.0, high: float = math.inf) -> None:
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise RegimesError(f"{setting} must be a number {bounds}, not {value!r}.")
