"""What a form sends: for each name, the texts of the fields that have it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from regimes.runtime.errors import RegimesError


@dataclass(frozen=True)
class Entries:
    fields: Mapping[str, Sequence[str]]

    def all(self, name: str) -> list[str]:
        return [str(text) for text in self.fields.get(name, ())]

    def choice(self, name: str) -> str:
        """As it stands, for a channel's name may end in a space."""
        return next(iter(self.all(name)), "")

    def text(self, name: str) -> str:
        return self.choice(name).strip()


def number(text: str, title: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise RegimesError(f"{title} must be a number such as 0.5, not {text!r}.") from None


def count(text: str, title: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise RegimesError(f"{title} must be a whole number such as 12, not {text!r}.") from None
