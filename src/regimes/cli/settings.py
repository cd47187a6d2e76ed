"""The estimators' settings as a command's options. Each is None unless given, so the estimator's default holds."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import Group, Parameter

from regimes.runtime.errors import RegimesError
from regimes.settings.declaration import Setting
from regimes.settings.methods import SettingsByMethod

Command = TypeVar("Command", bound=Callable[..., Any])

_TYPE_OF_KIND = {"count": int, "seed": int, "number": float, "length": str, "switch": bool, "names": list[str]}
_TYPE_OF_SPECIAL = {"boundaries": Path, "per_channel": list[str]}


def with_settings(methods: SettingsByMethod, only: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command an option for each setting of these methods, or for `only` some. It takes them as `**options`."""

    def extend(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        for name in only or dict.fromkeys(name for own in methods.values() for name in own):
            hint = _option(name, {method: own[name] for method, own in methods.items() if name in own}, methods)
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint))
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extend


def _option(name: str, users: dict[str, Setting], methods: SettingsByMethod) -> Any:
    """The annotation of the option for a setting, which each of `users`, by method, may declare in its own way."""
    first = next(iter(users.values()))
    choices = tuple(dict.fromkeys(choice for each in users.values() for choice in each.choices))
    value: Any = Literal[choices] if choices else _TYPE_OF_KIND.get(first.kind) or _TYPE_OF_SPECIAL[name]
    meanings = defaultdict(list)
    for method, each in users.items():
        default = {True: "on", False: "off"}[each.default] if each.kind == "switch" else each.default
        meanings[each.help + ("" if default is None else f" Default: {default}.")].append(method)
    help = " ".join(text if len(meanings) == 1 else f"{', '.join(own)}: {text}" for text, own in meanings.items())
    negative = [f"--no-{name.replace('_', '-')}"] if first.default is True else []
    # The default method's options stand with the command's own.
    group = "Parameters" if next(iter(methods)) in users else _group(tuple(users))
    return Annotated[value | None, Parameter(help=help, negative=negative, group=group)]


@cache
def _group(methods: tuple[str, ...]) -> Group:
    return Group.create_ordered(f"With --method {', '.join(methods)}")


def given(methods: SettingsByMethod, method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user gave, as the estimator's parameters. One that the method would ignore is refused."""
    settings = {name: value for name, value in options.items() if value is not None}
    for name, value in settings.items():
        if name not in methods[method]:
            others = " or ".join(other for other, own in methods.items() if name in own)
            option = "--" + name.replace("_", "-")
            raise RegimesError(f"{option} does not apply to --method {method}. Drop it, or give --method {others}.")
        if methods[method][name].kind == "names":
            settings[name] = [part.strip() for entry in value for part in entry.split(",")]
    if "per_channel" in settings:
        settings["per_channel"] = _per_channel(settings["per_channel"])
    if "boundaries" in settings:
        from regimes.presentation.boundary_files import read_boundaries

        settings["boundaries"] = read_boundaries(settings["boundaries"])
    return settings


def _per_channel(entries: list[str]) -> dict[str, dict[str, Any]]:
    overrides: dict[str, dict[str, Any]] = {}
    for entry in entries:
        try:
            channel, assignment = entry.rsplit(":", 1)
            setting, value = assignment.split("=")
            overrides.setdefault(channel, {})[setting] = value if setting in ("window", "jump") else float(value)
        except ValueError:
            raise RegimesError(f"Cannot read --per-channel {entry!r}. Write it as in HR:window=120.") from None
    return overrides
