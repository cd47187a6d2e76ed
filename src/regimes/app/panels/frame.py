"""What surrounds the tabs: opening files, the history, progress and messages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import render, req, ui

from regimes.app import widgets
from regimes.app.fields import in_page_words
from regimes.app.page import Page
from regimes.app.recipes.recipe import DataRecipe, InputFile
from regimes.app.workspace import Change
from regimes.runtime.errors import RegimesError


def controls() -> list[TagChild]:
    return [
        ui.output_ui("history"),
        widgets.upload("Open files", "upload", several=True),
        widgets.button("Demo", "demo"),
    ]


def status() -> Tag:
    bar = tags.div(tags.span(), tags.progress(), widgets.button("Cancel", "cancel"), id="progress", hidden=True)
    lost = tags.div(
        "This page has lost the workbench. If it is still running, reload to go on.", id="lost", hidden=True
    )
    return tags.div(lost, ui.output_ui("error"), ui.output_ui("notice"), bar, id="status", role="status")


def uploaded_files(page: Page, keys: Any, beside: Sequence[InputFile] = ()) -> tuple[InputFile, ...]:
    """The files `beside` and then the uploads. Those that share a name are told apart by their numbered folders."""
    paths = [page.workspace.uploaded(key) for key in (keys if isinstance(keys, list | tuple) and keys else [keys])]
    files = [*beside, *(InputFile(path, path.name) for path in paths)]
    counts, uploads = Counter(file.path and file.path.name for file in files), set(page.workspace.uploads.values())
    return tuple(
        replace(file, argument=f"{file.path.parent.name}/{file.path.name}")
        if file.path in uploads and file.path and counts[file.path.name] > 1
        else file
        for file in files
    )


def serve(page: Page, limit: str) -> None:
    page.on("upload")(lambda keys: page.workspace.open(DataRecipe(uploaded_files(page, keys))))
    page.on("demo")(lambda _: page.workspace.open(DataRecipe((InputFile(),))))
    page.on("cancel")(lambda _: page.workspace.cancel())
    page.on("dismiss")(lambda _: None)

    @page.on("add_files")
    def _add_files(keys: Any) -> None:
        data = page.workspace.recipe.data
        more = replace(data, files=uploaded_files(page, keys, data.files))
        title = f"Add {', '.join(file.argument for file in more.files[len(data.files) :])}"
        page.workspace.change(Change(title, "find", lambda recipe: recipe.with_data(more)))

    @page.on("show_recording")
    def _show_recording(index: str) -> None:
        page.workspace.index = max(int(index), 0)

    @page.on("upload_failed")
    def _upload_failed(why: str) -> None:
        too_large = f"That file is over the upload limit of {limit}. Open it from a terminal with: regimes app FILE"
        raise RegimesError(too_large if why == "size" else "The upload failed. Check that the file can be read.")

    @page.on("go_to")
    def _go_to(where: str) -> None:
        history = page.workspace.history
        steps = {"back": history.back, "forward": history.forward}
        if state := steps[where] if where in steps else history.states[int(where)]:
            page.undone.set(history.present if state is history.back else None)
            page.workspace.go_to(state)

    @render.ui
    def error() -> Tag:
        req(page.error())
        return tags.div(tags.span(in_page_words(page.error())), widgets.button("Dismiss", "dismiss"), role="alert")

    @render.ui
    def notice() -> Tag:
        req(page.notice())
        return tags.div(tags.span(page.notice()), widgets.button("Dismiss", "dismiss"))

    @render.ui
    def history() -> TagList:
        req(page.state(), page.n_states())
        history = page.workspace.history
        titles = {str(number): history.title_of(state) for number, state in enumerate(history.states)}
        present = next(key for key, state in zip(titles, history.states, strict=True) if state is history.present)
        return TagList(
            widgets.button("◀", "go_to", "back", disabled=not history.back, aria_label="Back"),
            widgets.select("event", titles, present, data_send="go_to", aria_label="History"),
            widgets.button("▶", "go_to", "forward", disabled=not history.forward, aria_label="Forward"),
        )
