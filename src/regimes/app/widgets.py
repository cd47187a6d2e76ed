"""The pieces of the forms and pages. `tags` escapes all text.

A form reaches the server whole, as `Entries`: when it is submitted and, if it is live, whenever it changes.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from htmltools import HTML, Tag, TagChild, TagList, tags

from regimes.app.fields import Field, as_text
from regimes.presentation import pages
from regimes.presentation.pages.content import AlarmNotice, Card
from regimes.presentation.pages.page_tables import PageTable
from regimes.presentation.pages.sections import PageSection


def form(name: str, *children: TagChild, live: bool = False) -> Tag:
    """Submitted as the input `name`. A live form is also the input `name_draft`."""
    return tags.form(*children, data_submit=name, id=f"{name}_draft", data_live=live, autocomplete="off")


def hidden(name: str, value: str) -> Tag:
    return tags.input(type="hidden", name=name, value=value)


def when(name: str, values: str, *children: TagChild) -> Tag:
    """Fields that show, and are sent, only while the field `name` has one of these values."""
    return tags.fieldset(*children, data_when=name, data_values=values, disabled=True)


def labelled(title: str, control: Tag, hint: str = "", wide: bool = False) -> Tag:
    return tags.label(tags.span(title), control, title=hint or None, class_="field wide" if wide else "field")


def select(name: str, choices: Mapping[str, str] | Iterable[str], chosen: str | None = None, **more: Any) -> Tag:
    pairs = choices.items() if isinstance(choices, Mapping) else ((choice, choice) for choice in choices)
    options = [tags.option(title, value=value, selected=value == chosen) for value, title in pairs]
    return tags.select(options, name=name, class_="form-select form-select-sm", data_shiny_no_bind_input=True, **more)


def box(name: str, value: str = "", placeholder: str = "", **more: Any) -> Tag:
    return tags.input(name=name, value=value, placeholder=placeholder, class_="form-control form-control-sm", **more)


def tick(name: str, title: str, ticked: bool = False, value: str = "yes") -> Tag:
    return tags.label(
        tags.input(type="checkbox", name=name, value=value, checked=ticked), tags.span(title), class_="tick"
    )


def channel_picker(channels: Sequence[str], chosen: Collection[str]) -> Tag:
    chosen = set(chosen)
    shortcuts = [tags.button(each, type="button", class_="btn btn-link", data_tick=each) for each in ("all", "none")]
    search = tags.input(type="search", placeholder="Filter", aria_label="Filter", class_="form-control form-control-sm")
    return tags.div(
        tags.div(search if len(channels) > 12 else tags.span("Channels"), shortcuts, class_="picker-head"),
        tags.div([tick("channel", channel, channel in chosen, channel) for channel in channels], class_="ticks"),
        class_="picker",
    )


def setting(name: str, field: Field, value: Any = None, default: Any = None) -> Tag:
    """Left empty, it means the default."""
    usual = as_text(default) or field.unset
    if field.choices:
        choices = {"": usual} | {choice: choice for choice in field.choices if choice != usual}
        return labelled(field.title, select(name, choices, as_text(value)), field.hint)
    return labelled(field.title, box(name, as_text(value), usual), field.hint)


def folded(title: str, *children: TagChild, unfolded: bool = False) -> Tag:
    return tags.details(tags.summary(title), *children, open=unfolded)


def submit(title: str) -> Tag:
    return tags.button(title, type="submit", class_="btn btn-primary btn-sm")


def button(title: str, sends: str, value: object = "", primary: bool = False, **more: Any) -> Tag:
    """Sends `value` as the input `sends`."""
    look = "btn btn-sm " + ("btn-primary" if primary else "btn-outline-secondary")
    return tags.button(title, type="button", data_send=sends, value=str(value), class_=look, **more)


def upload(title: str, sends: str, primary: bool = False, several: bool = False) -> Tag:
    """Sends the files' keys in `Workspace.uploads` as the input `sends`. Shiny's own would let the page name a path."""
    look = "btn btn-sm upload " + ("btn-primary" if primary else "btn-outline-secondary")
    chooser = tags.input(type="file", multiple=several, data_upload=sends, class_="visually-hidden")
    return tags.label(title, chooser, class_=look)


def group(title: str, *children: TagChild) -> Tag:
    return tags.div(tags.h3(title), *children, class_="group")


def notes(lines: Iterable[str]) -> list[Tag]:
    return [tags.p(line, class_="caption") for line in lines if line]


def code(title: str, text: str) -> Tag:
    copy = tags.button("Copy", type="button", class_="btn btn-link", data_copy=True)
    return tags.div(tags.h3(title, copy), tags.pre(text), class_="group code")


def table(content: PageTable) -> HTML:
    return HTML(str(pages.render("table.html", table=content)))


def sections(content: Iterable[PageSection]) -> TagList:
    """The tables of these sections, each under its title and caption."""
    return TagList([[tags.h3(each.title), notes([each.caption]), table(each.table)] for each in content if each.table])


def alarms(content: Sequence[AlarmNotice]) -> HTML:
    return HTML(str(pages.render("alarms.html", alarms=content)))


def cards(content: Sequence[Card]) -> HTML:
    return HTML(str(pages.render("cards.html", cards=content)))


def panel(side: Sequence[TagChild], *main: TagChild) -> Tag:
    return tags.div(tags.aside(*side), tags.section(*main), class_="panel")
