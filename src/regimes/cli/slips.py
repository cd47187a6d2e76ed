"""Slips in a command line that the parser would let pass, with another meaning than the user had in mind."""

import re

from cyclopts import App, ArgumentCollection

from regimes.runtime.errors import RegimesError

_OPTION = re.compile(r"--[a-z][a-z-]*(=.*)?")


def refuse_slips(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """Look at the words that each option has taken, before they are converted."""
    for argument in arguments:
        for token in argument.tokens:
            # The parser would round a fraction.
            if argument.hint in (int, int | None) and not re.fullmatch(r"\s*[-+]?[\d_]+(\.0*)?\s*", token.value):
                raise RegimesError(f"{argument.name} must be a whole number, not {token.value!r}.")
            # A filler may start with a hyphen, as -9999 does, so its option would also take the next option.
            if argument.parameter.allow_leading_hyphen and token.keyword and _OPTION.fullmatch(token.value):
                raise RegimesError(f"{token.keyword} needs a value before {token.value}.")
