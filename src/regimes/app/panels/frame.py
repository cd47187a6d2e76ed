"""What surrounds the tabs: opening a file, the history, progress and errors."""

from htmltools import Tag, TagChild, TagList, tags
from shiny import render, req, ui

from regimes.app import widgets
from regimes.app.data import Data, Source
from regimes.app.desk import Desk
from regimes.app.fields import in_page_words
from regimes.app.history import Event


def controls() -> list[TagChild]:
    return [ui.output_ui("history"), widgets.upload("Open a file", "upload"), widgets.button("Demo", "demo")]


def status() -> Tag:
    bar = tags.div(tags.span(), tags.progress(), widgets.button("Cancel", "cancel"), id="progress", hidden=True)
    lost = tags.div("The workbench has stopped or lost this session. Reload to start anew.", id="lost", hidden=True)
    return tags.div(lost, ui.output_ui("error"), bar, id="status", role="status")


def open_source(desk: Desk, source: Source, then_tab: str = "find") -> None:
    def show(data: Data) -> None:
        desk.add(Event(data))
        desk.show_tab(then_tab)

    desk.source.set(source)
    desk.show_tab("data")  # If the file cannot be read, the options that may help are there.
    desk.start("Reading", lambda: Data.of(source), show)


def serve(desk: Desk, limit: str) -> None:
    @desk.on("upload")
    def _upload(key: str) -> None:
        path = desk.uploaded(key)
        open_source(desk, Source(path, path.name))

    @desk.on("upload_failed")
    def _upload_failed(why: str) -> None:
        too_large = f"That file is over the upload limit of {limit}. Open it from a terminal with: regimes app FILE"
        desk.error.set(too_large if why == "size" else "The upload failed. Check that the file can be read.")

    desk.on("demo")(lambda _: open_source(desk, Source()))
    desk.on("cancel")(lambda _: desk.cancel())
    desk.on("dismiss")(lambda _: None)
    desk.on("go_to")(lambda position: desk.go_to(int(position)))

    @render.ui
    def error() -> Tag:
        req(desk.error())
        return tags.div(tags.span(in_page_words(desk.error())), widgets.button("Dismiss", "dismiss"), role="alert")

    @render.ui
    def history() -> TagList:
        desk.edits()
        events, at = desk.history().events, desk.history().position
        req(events)
        titles = {str(position): f"{position + 1}. {event.title}" for position, event in enumerate(events)}
        return TagList(
            widgets.button("◀", "go_to", at - 1, disabled=at == 0, aria_label="Back"),
            widgets.select("event", titles, str(at), data_send="go_to", aria_label="History"),
            widgets.button("▶", "go_to", at + 1, disabled=at == len(events) - 1, aria_label="Forward"),
        )
