"""What the report, the workbench and notebooks share as HTML: templates, a style sheet and the script that draws."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

FOLDER = Path(__file__).parent


def render(template: str, **values: Any) -> Markup:
    """A template of this folder, filled in. Text is escaped unless it is `Markup`."""
    return Markup(_environment().get_template(template).render(values))


def plotly_script() -> Path:
    """The plotly.js that comes with Plotly, found without the time that importing Plotly takes."""
    return Path(cast(Any, find_spec("plotly")).origin).with_name("package_data") / "plotly.min.js"


@cache
def _environment() -> Environment:
    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    return Environment(loader=FileSystemLoader(FOLDER), autoescape=True, **options)
