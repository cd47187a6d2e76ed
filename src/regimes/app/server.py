"""The page, its sessions and its uploads, as one application."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import cast

import uvicorn
from htmltools import RenderedHTML, Tag, tags
from shiny import App, Inputs, Outputs, Session, reactive, ui
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from regimes.app.guard import Guard
from regimes.app.page import Page
from regimes.app.panels import data, drift, find, frame, prepare, saved_models, segment
from regimes.app.recipes.recipe import DataRecipe
from regimes.app.sessions import Sessions
from regimes.presentation import pages
from regimes.runtime.errors import RegimesError

_STATIC = Path(__file__).with_name("static")
_FILES = [
    pages.FOLDER / "page.css",
    _STATIC / "workbench.css",
    pages.plotly_script(),
    pages.FOLDER / "figures.js",
    *(_STATIC / f"{name}.js" for name in ("forms", "drawing", "slider", "workbench")),
]


def workbench(start: DataRecipe | None, upload_megabytes: int) -> ASGIApp:
    """Each new workspace opens `start`, if there is one."""
    sessions = Sessions()
    most_bytes, limit = upload_megabytes * 10**6, f"{upload_megabytes:,} MB"

    def session_of(input: Inputs, output: Outputs, session: Session) -> None:
        page = Page(session)
        session.on_ended(lambda: sessions.leave(page))
        frame.serve(page, limit)
        data.serve(page, limit)
        for panel in (prepare, segment, find, drift, saved_models):
            panel.serve(page)

        @reactive.effect
        @reactive.event(input.resume, ignore_none=False)
        def _join() -> None:
            if not page.attached() and sessions.join(page, input.resume()) and start:
                page.workspace.open(start)
            page.refresh()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        sessions.close()

    async def receive(request: Request) -> Response:
        if (workspace := sessions.in_use(request.path_params["key"])) is None:
            return PlainTextResponse("There is no such session.", 404)
        # The server reads no more than the stated length.
        if int(request.headers.get("content-length", most_bytes + 1)) > most_bytes:
            return PlainTextResponse(f"An upload states its length, and is at most {limit}.", 413)
        path = workspace.new_path(request.query_params.get("name", ""))
        try:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
        except (ClientDisconnect, OSError):
            path.unlink(missing_ok=True)
            return PlainTextResponse("The upload failed.", 400)
        workspace.uploads[path.parent.name] = path
        return PlainTextResponse(path.parent.name)

    shiny = App(_page(most_bytes), session_of, static_assets={f"/{path.name}": path for path in _FILES})
    routes = [
        Route("/upload/{key}", receive, methods=["POST"]),
        # Shiny's own uploads, which have no limit, are not used.
        Route("/session/{session}/upload/{job:path}", Response(status_code=404)),
        Mount("/", shiny),
    ]
    return Guard(Starlette(routes=routes, lifespan=lifespan), cast(RenderedHTML, shiny.ui)["html"])


def serve(application: ASGIApp, port: int, ready: Callable[[str], object]) -> None:
    """Listen on 127.0.0.1 until interrupted. Port 0 is any that is free. `ready` gets the address."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise RegimesError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from error
    with listener:
        ready(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        # Without pings, a session outlasts a busy or sleeping machine.
        config = uvicorn.Config(
            application, log_level="warning", ws_ping_interval=None, proxy_headers=False, timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])


def _page(most_bytes: int) -> Tag:
    files = [
        tags.link(rel="stylesheet", href=path.name) if path.suffix == ".css" else tags.script(src=path.name)
        for path in _FILES
    ]
    tabs = ui.navset_underline(
        ui.nav_control(tags.span("regimes", class_="brand")),
        ui.nav_panel("Data", data.layout(), value="data"),
        ui.nav_panel("Prepare", prepare.layout(), value="prepare"),
        ui.nav_panel("Segment", segment.layout(), value="segment"),
        ui.nav_panel("Regimes", find.layout(), value="find"),
        ui.nav_panel("Drift", drift.layout(), value="drift"),
        ui.nav_spacer(),
        ui.nav_control(tags.div(frame.controls(), class_="controls")),
        id="tab",
    )
    head = ui.head_content(tags.link(rel="icon", href="data:,"), *files)
    content = tags.div(tabs, frame.status(), id="workbench", class_="nothing-open", data_most_bytes=most_bytes)
    return ui.page_fluid(
        head, ui.busy_indicators.use(spinners=False, pulse=False, fade=False), content, title="regimes", lang="en"
    )
