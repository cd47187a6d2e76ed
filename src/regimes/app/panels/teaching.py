"""Teaching the finder: marking stretches of the timeline as examples, and seeing what that changed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from htmltools import Tag, TagChild, tags
from shiny import reactive, render

from regimes.app import widgets
from regimes.app.entries import Entries
from regimes.app.page import Page
from regimes.app.panels.analysis import change_to
from regimes.app.recipes.recipe import Analysis, MarkedRows
from regimes.app.recipes.results import AnalysisResult
from regimes.engine.source import Span
from regimes.presentation.breakdowns.differences import changed_spans
from regimes.presentation.figures.finding.marks import change_marks, example_marks, selection_shape
from regimes.presentation.figures.gallery import largest
from regimes.presentation.figures.spec import Spec
from regimes.presentation.figures.time_axis import TimeAxis
from regimes.presentation.summary import counted, duration, moment, percent
from regimes.presentation.tables import recording_title
from regimes.recording import Recording
from regimes.results.regime import Regime
from regimes.runtime.arrays import Ints
from regimes.runtime.errors import RegimesError

_OFFERED = 3


class Teaching:
    """The state of teaching on one page."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.on = reactive.value(False)
        self.selected = reactive.value[MarkedRows | None](None)
        """The stretch that waits for its name."""
        self.changed = reactive.calc(self._changed)

    def overlay(self) -> Callable[[Spec, int], Spec]:
        """What adds the examples, the changes and the selection to a timeline of so many lanes. It runs on a thread."""
        shown, on, selected, changed = self._page.recording(), self.on(), self.selected(), self.changed()
        examples = [each for each in self._page.result("find").analysis.examples if each.recording == shown.index]

        def add(spec: Spec, n_lanes: int) -> Spec:
            time = TimeAxis(shown.recording)
            starts, stops = np.array([each[1:3] for each in examples], dtype=np.int64).reshape(-1, 2).T
            spec["data"] += example_marks(starts, stops, [each.name for each in examples], time)
            spec["data"] += change_marks(*changed[shown.index], time, n_lanes) if changed else []
            if on:
                spec["layout"] |= {"dragmode": "select", "selectdirection": "h"}
            if on and selected and selected.recording == shown.index:
                spec["layout"]["shapes"] = [selection_shape(Span(selected.start, selected.stop), time)]
            return spec

        return add

    def _changed(self) -> list[tuple[Ints, Ints]] | None:
        """The rows that have changed regime, if the last change was to the examples."""
        result, state = self._page.result("find"), self._page.state()
        if state is None or state.parent is None or state.parent.recipe.data != state.recipe.data:
            return None
        earlier = state.parent.recipe.analyses["find"]
        before = self._page.workspace.results.known(state.recipe.data, earlier, 0)
        if (
            before is None
            or earlier.examples == result.analysis.examples
            or {earlier.method, result.analysis.method} != {"auto"}
        ):
            return None
        return changed_spans(before.finding, result.finding)


def serve(page: Page) -> Teaching:
    state = Teaching(page)

    @reactive.effect
    def _forget_the_selection() -> None:
        page.results["find"]()
        state.selected.set(None)
        if not _can_be_taught(page.results["find"]()):
            state.on.set(False)

    @page.on("teach")
    def _switch(_: object) -> None:
        state.on.set(not state.on())
        page.isolate(None)

    @page.on("select_range")
    def _select_range(ends: tuple[str, str]) -> None:
        shown = page.recording()
        start, stop = TimeAxis(shown.recording).rows_within(*ends)
        if start == stop:
            raise RegimesError("There are no rows in that stretch.")
        state.selected.set(MarkedRows(shown.index, start, stop, ""))

    @page.on("select_episode")
    def _select_episode(places: tuple[str, str]) -> None:
        shown = page.recording()
        row = sum(TimeAxis(shown.recording).rows_within(*places)) // 2
        for regime in page.result("find").finding.regimes:
            starts, stops = regime.episodes.spans_in(shown.index)
            for at in np.flatnonzero((starts <= row) & (row < stops)):
                state.selected.set(MarkedRows(shown.index, int(starts[at]), int(stops[at]), ""))

    @page.on("select_rows")
    def _select_rows(numbers: str) -> None:
        recording, start, stop = map(int, numbers.split())
        page.workspace.index = recording
        state.selected.set(MarkedRows(recording, start, stop, ""))

    @page.on("mark")
    def _mark(fields: Any) -> None:
        entries, result, selected = Entries(fields), page.result("find"), state.selected()
        if selected is None or entries.text("result") != result.token:
            return
        if not (name := " ".join(entries.text("name").split())):
            raise RegimesError("Give the stretch a name: that of a regime, or a new one.")
        taught = _keeping_names(result, name).with_example(selected._replace(name=name))
        change_to(page, taught, f"Mark {_in_words(selected, result.recordings)} as “{name}”")

    @page.on("unmark")
    def _unmark(numbers: str) -> None:
        result = page.result("find")
        for gone in (each for each in result.analysis.examples if _numbers(each) == numbers):
            others = tuple(each for each in result.analysis.examples if each != gone)
            title = f"Unmark {_in_words(gone, result.recordings)}"
            change_to(page, replace(result.analysis, examples=others, edits=()), title)

    @render.ui
    def teaching() -> Tag | None:
        if not _can_be_taught(result := page.result("find")):
            return None
        switch = widgets.button("Stop teaching" if state.on() else "Teach by example", "teach", primary=state.on())
        parts: list[TagChild] = [switch, _what_changed(state.changed(), result)]
        if state.on():
            parts += [
                _naming(selected, result) if (selected := state.selected()) else _invitation(result),
                _listed(result),
            ]
        return tags.div(*parts, class_="teaching")

    return state


def _can_be_taught(result: AnalysisResult | None) -> bool:
    return result is not None and result.analysis.method == "auto" and not result.analysis.saved_model


def _keeping_names(result: AnalysisResult, typed: str) -> Analysis:
    """The analysis with an example of each regime that the user has named, or means by `typed`, and that has none.

    A refit knows only its examples, so the name would else be lost.
    """
    analysis, marked = result.analysis, {each.name for each in result.analysis.examples}
    for regime in result.finding.regimes:
        if (regime.name or regime.title == typed) and regime.title not in marked and regime.episodes:
            analysis = analysis.with_example(_typical_rows(regime))
    return analysis


def _typical_rows(regime: Regime) -> MarkedRows:
    """The middle half of the episode with the most rows that are surely the regime's."""
    episodes = regime.episodes
    best = episodes[int(np.argmax((episodes.stops - episodes.starts) * np.nan_to_num(episodes.confidences, nan=1)))]
    quarter = (best.stop - best.start) // 4
    return MarkedRows(best.recording, best.start + quarter, best.stop - quarter, regime.title)


def _invitation(result: AnalysisResult) -> list[TagChild]:
    offered = [
        widgets.button(_in_words(each, result.recordings), "select_rows", _numbers(each))
        for each in _worth_marking(result)
    ]
    hint = tags.span("Drag over a stretch of the timeline, or click an episode in the ribbon.")
    return [hint, tags.p("Most worth marking: ", offered, class_="others") if offered else None]


def _worth_marking(result: AnalysisResult) -> list[MarkedRows]:
    """The stretches that the model doubts most. Before it has any example, a typical one of each large regime."""
    if not result.analysis.examples:
        present = [regime for regime in result.finding.regimes if regime.episodes]
        return [_typical_rows(regime) for regime in largest(present, _OFFERED)]
    outlines = result.finding.outlines
    titles = [recording_title(outlines, index) for index in range(len(outlines))]
    return [
        MarkedRows(titles.index(row.get("recording", titles[0])), row["start"], row["stop"], "")
        for row in result.model.worth_marking_.head(_OFFERED).iter_rows(named=True)
    ]


def _naming(selected: MarkedRows, result: AnalysisResult) -> Tag:
    titles = tags.datalist([tags.option(value=regime.title) for regime in result.finding.regimes], id="regime_titles")
    name = widgets.box("name", "", "A regime, or a new name", aria_label="Its regime", list="regime_titles")
    words = tags.span(f"{_in_words(selected, result.recordings)} is")
    return widgets.form(
        "mark", widgets.hidden("result", result.token), words, name, titles, widgets.submit("Mark and refit")
    )


def _listed(result: AnalysisResult) -> Tag | None:
    examples = [
        widgets.button(f"{each.name}: {_in_words(each, result.recordings)} ×", "unmark", _numbers(each))
        for each in result.analysis.examples
    ]
    return tags.p("Examples, click to remove: ", examples, class_="others") if examples else None


def _what_changed(changed: list[tuple[Ints, Ints]] | None, result: AnalysisResult) -> Tag | None:
    if changed is None:
        return None
    rows = sum(int((stops - starts).sum()) for starts, stops in changed)
    share = percent(rows / sum(outline.n_rows for outline in result.finding.outlines)).capitalize()
    return tags.b(f"{share} of the rows changed regime, underlined in violet." if rows else "No row changed regime.")


def _numbers(rows: MarkedRows) -> str:
    return f"{rows.recording} {rows.start} {rows.stop}"


def _in_words(rows: MarkedRows, recordings: list[Recording]) -> str:
    recording = recordings[rows.recording]
    where = f" in {recording.name}" if len(recordings) > 1 else ""
    if not recording.rate or (times := recording.time_at(np.array([rows.start]))) is None:
        return f"{counted(rows.stop - rows.start, 'row')} from row {rows.start:,}{where}"
    seconds = (rows.stop - rows.start) / recording.rate
    return f"{duration(seconds)} from {moment(times[0], seconds)}{where}"
