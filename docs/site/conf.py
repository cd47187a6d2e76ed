"""How `make docs` builds the site: the README and docs/ as they stand, and a reference made from the source."""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

from regimes.cli.main import application

project = "regimes"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs", "docs/**"]
html_theme = "furo"
html_title = "regimes"
html_show_copyright = html_copy_source = False
highlight_language = "text"
default_role = "literal"
myst_heading_anchors = 4
napoleon_use_ivar = True
strip_signature_backslash = True  # keeps the last character of names such as labels_
napoleon_use_rtype = False
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "member-order": "bysource"}


def _contents(title: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", f":caption: {title}", ":hidden:", *pages, "```", ""])


def _complete(app: Sphinx, page: str, source: list[str]) -> None:
    """Give the site its contents, in the order of the README's table, and the commands' page their help."""
    if page == root_doc:
        listed = list(dict.fromkeys(re.findall(r"^\| \[.*?\]\((docs/[\w/-]+)\.md\)", source[0], re.MULTILINE)))
        source[0] += _contents("Manual", listed)
        source[0] += _contents("Reference", ["docs/site/python", "docs/site/commands", "CHANGELOG"])
    elif page == "docs/site/commands":
        source[0] += application().generate_docs(output_format="markdown", heading_level=2)


def _add_index(app: Sphinx, failure: Exception | None) -> None:
    if failure is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", _complete)
    app.connect("build-finished", _add_index)
