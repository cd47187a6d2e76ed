"""Changing the regimes by hand: the slider, names and merges."""

from dataclasses import replace
from typing import Any

from htmltools import Tag, tags
from shiny import reactive, render

from regimes.app import widgets
from regimes.app.entries import Entries
from regimes.app.page import Page
from regimes.app.panels.analysis import change_to
from regimes.app.recipes.recipe import Analysis, Edit
from regimes.app.recipes.results import AnalysisResult
from regimes.presentation.summary import counted, definition
from regimes.results.regime import Regime

_MOST_DESCRIBED = 6


def slider() -> Tag:
    """It stays on the page, and is only told where to stand, as it must not be replaced while it is dragged."""
    handle = tags.input(type="range", min=1, class_="form-range")
    return tags.label(tags.span("Number of regimes"), handle, tags.output(), id="slider", class_="slider", hidden=True)


def isolated_regime(page: Page) -> Regime | None:
    return next((each for each in page.result("find").finding.regimes if each.id == page.isolated()), None)


def only_its_channels(page: Page) -> bool:
    return "view_draft" in page.input and bool(Entries(page.input.view_draft()).text("focus"))


def at_count(page: Page, count: int) -> Analysis:
    """The present analysis with the slider at `count`, and with the names and merges that it last had there."""
    workspace = page.workspace
    recipe = workspace.recipe
    plain = recipe.analyses["find"].with_settings(n_regimes=None)
    own_choice = workspace.results.known(recipe.data, plain, 0)
    wanted = plain if own_choice and len(own_choice.finding.regimes) == count else plain.with_settings(n_regimes=count)
    assert workspace.history.present is not None
    earlier = (state.recipe for state in workspace.history.present.lineage if state.recipe.data == recipe.data)
    return next((own for each in earlier if replace(own := each.analyses["find"], edits=()) == wanted), wanted)


def serve(page: Page) -> None:
    @reactive.effect
    def _place_slider() -> None:
        result = page.results["find"]()
        count = len((result.unedited or result).finding.regimes) if result else 0
        page.tell("slider", count=count, most=result.most_regimes if result else 0)

    @page.on("recut")
    def _recut(count: str) -> None:
        change_to(page, at_count(page, int(count)), f"Slider at {counted(int(count), 'regime')}", slider=True)

    @render.ui
    def naming() -> Tag | None:
        if (regime := isolated_regime(page)) is None:
            return None
        result = page.result("find")
        others = {str(each.id): each.title for each in result.finding.regimes if each is not regime}
        which = [widgets.hidden("regime", str(regime.id)), widgets.hidden("result", result.token)]
        name = widgets.box("name", regime.name or "", f"A name for regime {regime.id}", aria_label="Name")
        merging = [*which, widgets.select("other", others, aria_label="Merge with"), widgets.submit("Merge with it")]
        with reactive.isolate():
            focus = widgets.tick("focus", "Only its channels", only_its_channels(page))
        return tags.div(
            tags.p(tags.b("Its channels: "), definition(regime, _MOST_DESCRIBED)),
            widgets.form("rename", which, name, widgets.submit("Name it")),
            widgets.form("merge", merging) if others else None,
            widgets.form("view", focus, live=True),
            class_="naming",
        )

    def edit(result: AnalysisResult, made: Edit, title: str) -> None:
        change_to(page, replace(result.analysis, edits=(*result.analysis.edits, made)), title)

    # The second click of a double click comes from the form of the result before, whose ids no longer hold.
    @page.on("rename")
    def _rename(fields: Any) -> None:
        entries, result = Entries(fields), page.result("find")
        if entries.text("result") == result.token:
            regime, name = result.finding.regimes[int(entries.text("regime"))], entries.text("name") or None
            if name != regime.name:
                title = f"Name {regime.title} “{name}”" if name else f"Unname {regime.title}"
                edit(result, Edit("rename", ({regime.id: name},)), title)

    @page.on("merge")
    def _merge(fields: Any) -> None:
        entries, result = Entries(fields), page.result("find")
        if entries.text("result") == result.token:
            first, second = (result.finding.regimes[int(entries.text(name))] for name in ("regime", "other"))
            edit(result, Edit("merge", (first.id, second.id)), f"Merge {first.title} with {second.title}")
