"""The options that name and merge regimes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from regimes.models.base import RegimeModel


@Parameter(name="*", group="Names and merges")
@dataclass(frozen=True, kw_only=True)
class Corrections:
    """All ids are those from before any merge."""

    rename: Annotated[list[str] | None, Parameter(name=("--rename", "--name"))] = None
    """A regime and its new name, as in 0=walking; 0= takes the name away. May be repeated."""
    merge: list[str] | None = None
    """Regimes to make one, by id or name, as in 1,3. Later ids close up. May be repeated."""

    def make(self, fitted: "RegimeModel") -> list[int]:
        """Change the model, and return the new id of each regime that it had."""
        before = fitted.naming_

        def now(key: str) -> int:
            return fitted.naming_.targets[before.targets.index(before.id_of(key))]

        for group in self.merge or ():
            keys = [group] if group in before.names else group.split(",")
            if len({before.id_of(key) for key in keys}) < 2:
                raise RegimesError(f"--merge {group} needs two different regimes. Write it as in 1,3.")
            if len(ids := dict.fromkeys(map(now, keys))) > 1:
                fitted.merge(*ids)
        names: dict[int | str, str] = {}
        for entry in self.rename or ():
            key, equals, name = entry.partition("=")
            if not equals:
                raise RegimesError(f"Cannot read --rename {entry!r}. Write it as in 0=walking.")
            if names.setdefault(now(key), name) != name:
                raise RegimesError(f"One regime is given two names, {names[now(key)]!r} and {name!r}. Keep one.")
        fitted.rename(names)
        return [now(str(old)) for old in range(len(before.names))]
