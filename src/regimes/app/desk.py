"""One browser session: its history, its running work and its files. Nothing here is shared between sessions."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, TypeVar

from shiny import Session, reactive, req, ui
from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from regimes.app.data import Data, Source
from regimes.app.history import Event, History
from regimes.app.jobs import Job, explained
from regimes.app.methods import METHODS
from regimes.app.runs import Run
from regimes.runtime.errors import RegimesError
from regimes.runtime.scratch_folders import ScratchFolder

Result = TypeVar("Result")

_PROGRESS_SECONDS = 0.2


class Desk:
    def __init__(self, session: Session) -> None:
        self.session, self.input = session, session.input
        self.history = reactive.value(History())
        self.source = reactive.value[Source | None](None)
        """The file that was last tried, whether or not it could be read."""
        self.error = reactive.value("")
        self.busy = reactive.value(False)
        self.jumps = reactive.value(0)
        """Counts moves through the history, each of which puts that run's settings back in the forms."""
        self.edits = reactive.value(0)
        self.tab = reactive.value("data")
        """The tab that the page shows, or has been told to: its own word comes a round trip later."""
        self.uploads: dict[str, Path] = {}
        # These change only when they are other objects, so a new event redraws only what it touches.
        self.data = reactive.value[Data | None](None)
        self.runs = {kind: reactive.value[Run | None](None) for kind in METHODS}
        self._jobs: dict[str, Job] = {}
        self._waiting: set[asyncio.Task[None]] = set()
        self._folder = ScratchFolder()
        session.on_ended(self._close)

        @reactive.effect(priority=1)
        @reactive.event(self.input.tab)
        def _follow_tab() -> None:
            self.tab.set(self.input.tab())

    def opened(self) -> Data:
        """The present recording. Without one, whatever asked stays empty."""
        req(data := self.data())
        assert data is not None
        return data

    def run(self, kind: str) -> Run:
        """The run that a tab shows, with its edits. Without one, whatever asked stays empty."""
        self.edits()
        req(run := self.runs[kind]())
        assert run is not None
        return run

    def on(self, name: str) -> Callable[[Callable[[Any], None]], None]:
        """Call a function with each value that the page sends as `name`. Shiny would end the session on an error."""

        def register(handler: Callable[[Any], None]) -> None:
            @reactive.effect
            @reactive.event(self.input[name])
            def _() -> None:
                self.error.set("")
                self._safely(handler, self.input[name]())

        return register

    def add(self, event: Event) -> None:
        self._show(self.history().plus(event))

    def go_to(self, position: int) -> None:
        history = self.history().at(position)
        self._show(history)
        self.source.set(history.events[history.position].data.source)
        self.jumps.set(self.jumps() + 1)
        self.show_tab(history.events[history.position].tab)

    def show_tab(self, tab: str) -> None:
        self.tab.set(tab)
        ui.update_navset("tab", tab, session=self.session)

    def edited(self) -> None:
        self.edits.set(self.edits() + 1)

    def start(self, title: str, work: Callable[[], Result], then: Callable[[Result], None], slot: str = "main") -> None:
        """Do `work` on a thread, in place of any other in this slot, and hand its result to `then`."""
        if slot in self._jobs:
            self._jobs[slot].cancel()
        job = self._jobs[slot] = Job(title, work)
        self.busy.set(True)
        self._waiting.add(task := asyncio.create_task(self._follow(slot, job, then)))
        task.add_done_callback(self._waiting.discard)

    def cancel(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def new_path(self, name: str) -> Path:
        """A place in the session's folder. Of a name that the page gave, only the last part counts."""
        name = Path(name.replace("\0", "")).name
        return Path(mkdtemp(dir=self._folder.path), "recording" if name in ("", "..") else name)

    def uploaded(self, key: object) -> Path:
        if not isinstance(key, str) or key not in self.uploads:
            raise RegimesError("That file was not uploaded in this session.")
        return self.uploads[key]

    def download(self, name: str, write: Callable[[Path], object]) -> None:
        path = self.new_path(name)

        def offer(_: object) -> None:
            response = FileResponse(path, filename=path.name, background=BackgroundTask(path.unlink))
            url = self.session.dynamic_route(f"file-{path.parent.name}", lambda _: response)
            self.tell("download", url=url)

        self.start(f"Writing {name}", lambda: write(path), offer, slot=name)

    def tell(self, message: str, **content: object) -> None:
        """Call one of the handlers in workbench.js."""
        self._waiting.add(task := asyncio.create_task(self.session.send_custom_message(message, content)))
        task.add_done_callback(self._waiting.discard)

    def _show(self, history: History) -> None:
        self.history.set(history)
        self.data.set(history.data)
        for kind, run in self.runs.items():
            run.set(history.shown(kind))

    def _safely(self, handler: Callable[[Any], None], value: Any) -> None:
        try:
            handler(value)
        except Exception as error:
            self.error.set(explained(error))

    async def _follow(self, slot: str, job: Job, then: Callable[[Any], None]) -> None:
        while not job.outcome.done():
            self._tell_progress()
            await asyncio.wait([job.outcome], timeout=_PROGRESS_SECONDS)
        async with reactive.lock():
            if self._jobs.get(slot) is not job:
                return
            del self._jobs[slot]
            with reactive.isolate():
                if not job.outcome.cancelled():
                    self._safely(lambda outcome: then(outcome.result()), job.outcome)
                self.busy.set(bool(self._jobs))
            await reactive.flush()
        self._tell_progress()

    def _tell_progress(self) -> None:
        job = next(iter(self._jobs.values()), None)
        words = "" if job is None else f"{job.title}: {job.stage.lower()}" if job.stage else job.title
        self.tell("progress", words=words, share=job and job.share)

    def _close(self) -> None:
        self.cancel()
        self._jobs.clear()
        self._folder.cleanup()
