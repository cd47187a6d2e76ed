"""How a setting is declared: as a dataclass field that carries its label, help and range.

An estimator inherits its `__init__` from such a dataclass. Its checks, the Parameters of its docstring, the command's
options and the workbench's fields all come from there.
"""

import math
import textwrap
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from regimes.runtime.errors import check_choice, check_count, check_number

Length: TypeAlias = int | str | timedelta
"""A count of rows, or a duration such as "2s"."""

Kind: TypeAlias = Literal["count", "number", "length", "choice", "switch", "names", "seed", "special"]

_TYPE_WORDS = {
    "count": "int",
    "number": "float",
    "length": "int, str or timedelta",
    "switch": "bool",
    "names": "list of str",
    "seed": "int or numpy.random.Generator",
    "special": "list or dict",
}


@dataclass(frozen=True)
class Setting:
    kind: Kind
    """A "special" setting has no field in the workbench's forms, and the command converts it by name."""
    label: str
    """What the workbench calls it."""
    help: str
    default: Any
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = math.inf
    advanced: bool = False
    """Whether the workbench folds it away."""
    unset: str = "auto"
    """A word for what a default of None means."""
    methods: tuple[str, ...] = ()
    """The values of the estimator's `method` to which it applies; empty for all."""

    def check(self, name: str, value: Any) -> None:
        """Refuse a value out of range, calling the setting `name`. A length is checked once the rate is known."""
        if value is None and self.default is None:
            return
        if self.kind == "choice":
            check_choice(name, value, self.choices)
        if self.kind == "count":
            check_count(name, value, int(self.low))
        if self.kind in ("count", "number"):
            check_number(name, value, self.low, self.high)


class SettingDetails(TypedDict, total=False):
    advanced: bool
    unset: str
    methods: tuple[str, ...]


def count(
    label: str,
    help: str,
    default: int | None = None,
    low: int = 1,
    high: float = math.inf,
    **more: Unpack[SettingDetails],
) -> Any:
    return _declared(Setting("count", label, help, default, low=low, high=high, **more))


def number(
    label: str,
    help: str,
    default: float | None = None,
    low: float = 0,
    high: float = math.inf,
    **more: Unpack[SettingDetails],
) -> Any:
    return _declared(Setting("number", label, help, default, low=low, high=high, **more))


def length(label: str, help: str, default: Length | None = None, **more: Unpack[SettingDetails]) -> Any:
    return _declared(Setting("length", label, f"{help} Give rows, or a duration such as 2s.", default, **more))


def choice(label: str, help: str, choices: tuple[str, ...], **more: Unpack[SettingDetails]) -> Any:
    """The first choice is the default."""
    return _declared(Setting("choice", label, help, choices[0], choices, **more))


def switch(label: str, help: str, default: bool = False, **more: Unpack[SettingDetails]) -> Any:
    return _declared(Setting("switch", label, help, default, **more))


def names(label: str, help: str, **more: Unpack[SettingDetails]) -> Any:
    """A list of columns, which the command and the workbench take as A,B."""
    return _declared(Setting("names", label, help, None, **more))


def seed(help: str) -> Any:
    return _declared(Setting("seed", "Seed", help, 0, advanced=True))


def special(label: str, help: str, **more: Unpack[SettingDetails]) -> Any:
    return _declared(Setting("special", label, help, None, **more))


def _declared(setting: Setting) -> Any:
    return field(default=setting.default, metadata={"setting": setting})


def settings_of(declared: Any, method: str | None = None) -> dict[str, Setting]:
    """The settings of a class or an estimator, in the order of its signature.

    With `method`, only those that apply to that value of its own `method` setting, which is then left out.
    """
    found = {
        each.name: each.metadata["setting"] for each in sorted(fields(declared), key=lambda each: each.kw_only is True)
    }
    if method is None:
        return found
    return {name: each for name, each in found.items() if name != "method" and method in (each.methods or (method,))}


def parameters_section(declared: type) -> str:
    """The settings as the Parameters of a numpydoc docstring."""
    lines, settings = ["Parameters", "----------"], settings_of(declared)
    for name, each in settings.items():
        values = "{" + ", ".join(map(repr, each.choices)) + "}" if each.choices else _TYPE_WORDS[each.kind]
        lines.append(f"{name} : {values}, {'optional' if each.default is None else f'default={each.default!r}'}")
        only = f" Only for the method {' or '.join(each.methods)}." if each.methods and "method" in settings else ""
        lines += textwrap.wrap(each.help + only, 100, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines)
