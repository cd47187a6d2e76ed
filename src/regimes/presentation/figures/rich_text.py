"""The one gate for text in figures.

Plotly reads tags in any label, `%{...}` as a template and `$...$` as TeX. So on a figure's way out, every string in it
is escaped unless it is `Rich`, and `Rich` escapes whatever is put into it.
"""

from textwrap import wrap
from typing import Any, Self

from markupsafe import Markup

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})


class Rich(Markup):
    """Plotly's markup, made only from our own literals: `Rich("<b>{}</b>").format(name)`."""

    @classmethod
    def escape(cls, text: Any, /) -> Self:
        return text if isinstance(text, cls) else cls(str(text).translate(_ENTITIES))


BREAK = Rich("<br>")


def bold(text: str) -> Rich:
    return Rich("<b>{}</b>").format(text)


def swatch(colour: str) -> Rich:
    return Rich("<span style='color:{}'>■</span>").format(colour)


def shortened(text: str, longest: int = 200) -> str:
    """`text`, cut in the middle if it is long, as names differ at their ends."""
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[len(text) - (longest - 1) // 2 :]}"


def wrapped(text: str, width: int, lines: int = 2) -> Rich:
    return BREAK.join(wrap(text, width, max_lines=lines, placeholder="…"))


def escaped(part: Any) -> Any:
    """A copy of any part of a figure, in which Plotly shows every plain string letter for letter."""
    if isinstance(part, str):
        return str(part) if isinstance(part, Rich) else part.translate(_ENTITIES)
    if isinstance(part, dict):
        return {key: escaped(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [escaped(value) for value in part]
    if getattr(part, "ndim", 0) and part.dtype.kind in "OSUT":
        return escaped(part.tolist())
    return part
