"""The examples in the README and the docs run as printed, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from regimes.cli.main import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLLOWED_TO_THE_LETTER = ("README.md", "guide.md")
"""The commands on the other pages are about the reader's own files."""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif page.name in FOLLOWED_TO_THE_LETTER:
            for command in re.findall(r"^\$ regimes (?!app)(.*)", code, re.MULTILINE):
                assert run(shlex.split(command, comments=True)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_no_install_line_asks_an_index_for_our_name():
    bare_name = re.compile(r"""install (-\S+ )*['"]?regimes(?!\S* @ )""")
    files = [*PAGES, *(ROOT / "src").rglob("*.py")]
    assert [file.name for file in files if bare_name.search(file.read_text("utf-8"))] == []
