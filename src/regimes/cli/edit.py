"""`regimes edit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from regimes.cli.output import print_json, print_lines
from regimes.cli.terminal import note
from regimes.runtime.errors import RegimesError


def edit(
    model: Path,
    /,
    *,
    rename: Annotated[list[str] | None, Parameter(name=("--rename", "--name"))] = None,
    merge: list[str] | None = None,
    out: Path | None = None,
    json: bool = False,
) -> None:
    """Name or merge a model's regimes, and list them. All ids are those from before the command.

    Parameters
    ----------
    model
        The model file, which is changed in place unless you give --out.
    rename
        A regime and its new name, as in 0=walking; 0= takes the name away. May be repeated.
    merge
        Regimes to make one, by id or name, as in 1,3. Later ids close up. May be repeated.
    out
        Write the changed model to this file.
    json
        Print one JSON document in place of the list.
    """
    from regimes.models.base import PredictingModel
    from regimes.models.model_file import load
    from regimes.presentation.document import finding_document
    from regimes.presentation.summary import regime_lines

    fitted = load(model)
    if not isinstance(fitted, PredictingModel):
        raise RegimesError(f"{model} is a drift model, which has sources and no regimes to name or merge.")
    before = fitted.naming_

    def now(key: str) -> int:
        return fitted.naming_.targets[before.targets.index(before.id_of(key))]

    for group in merge or ():
        keys = [group] if group in before.names else group.split(",")
        if len({before.id_of(key) for key in keys}) < 2:
            raise RegimesError(f"--merge {group} needs two different regimes. Write it as in 1,3.")
        if len(ids := dict.fromkeys(map(now, keys))) > 1:
            fitted.merge(*ids)
    names: dict[int | str, str] = {}
    for entry in rename or ():
        key, equals, name = entry.partition("=")
        if not equals:
            raise RegimesError(f"Cannot read --rename {entry!r}. Write it as in 0=walking.")
        if names.setdefault(now(key), name) != name:
            raise RegimesError(f"One regime is given two names, {names[now(key)]!r} and {name!r}. Keep one.")
    fitted.rename(names)
    if out is not None or fitted.naming_ != before:
        fitted.save(out or model)
    if moves := [f"{old} is now {new}" for old in range(len(before.names)) if (new := now(str(old))) != old]:
        note(f"Regime {', '.join(moves)}.")
    if json:
        print_json(finding_document(fitted.finding_))
    else:
        print_lines(regime_lines(fitted.finding_))
