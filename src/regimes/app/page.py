"""One page in a browser: a workspace as Shiny's reactive values, and the messages between them."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from shiny import Session, reactive, req, ui
from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from regimes.app.history import State
from regimes.app.jobs import explained
from regimes.app.recipes.data import Data, Shown
from regimes.app.recipes.recipe import KINDS, Analysis, DataRecipe
from regimes.app.recipes.results import AnalysisResult
from regimes.app.workspace import Workspace

Value = TypeVar("Value")

_PROGRESS_SECONDS = 0.2


class Page:
    """Each reactive value changes only when it is another object, so a change redraws only what it touches."""

    def __init__(self, session: Session) -> None:
        self.session, self.input = session, session.input
        self._workspace: Workspace | None = None
        self.attached = reactive.value(False)
        self.state = reactive.value[State | None](None)
        self.n_states = reactive.value(0)
        self.data = reactive.value[Data | None](None)
        self.shown = reactive.value[Shown | None](None)
        self.analyses = {kind: reactive.value[Analysis | None](None) for kind in KINDS}
        self.results = {kind: reactive.value[AnalysisResult | None](None) for kind in KINDS}
        self.refused = reactive.value[DataRecipe | None](None)
        self.error, self.notice, self.busy = reactive.value(""), reactive.value(""), reactive.value(False)
        self.undone = reactive.value[State | None](None)
        """The state that the user has just stepped back from."""
        self.isolated = reactive.value[int | None](None)
        self._tab = "data"
        self._tasks: set[asyncio.Task[None]] = set()
        self._reporting = False
        self.on("tab", quiet=True)(self._follow_tab)
        self.on("isolated", quiet=True)(self.isolated.set)

    @property
    def workspace(self) -> Workspace:
        return _present(self._workspace)

    def attach(self, workspace: Workspace) -> None:
        self._workspace, workspace.changed = workspace, self._refresh_later
        self.attached.set(True)
        self.tell("workspace", key=workspace.key)

    def detach(self) -> Workspace | None:
        """Let go of the workspace, and return it."""
        workspace, self._workspace = self._workspace, None
        if workspace:
            workspace.changed = None
        return workspace

    def recording(self) -> Shown:
        """The recording on view. Without one, whatever asked stays empty."""
        return _present(self.shown())

    def result(self, kind: str) -> AnalysisResult:
        """What a tab shows. Until there is something, whatever asked stays empty."""
        return _present(self.results[kind]())

    def on(self, name: str, quiet: bool = False) -> Callable[[Callable[[Any], object]], None]:
        """Call a function with each value that the page sends as `name`, and then show what has changed.

        Unless it is `quiet`, the last error and notice go.
        """

        def register(handler: Callable[[Any], object]) -> None:
            @reactive.effect(priority=1 if quiet else 0)
            @reactive.event(self.input[name], ignore_none=False)
            def _() -> None:
                if (workspace := self._workspace) is None:
                    return
                if not quiet:
                    workspace.error = workspace.notice = ""
                try:
                    handler(self.input[name]())
                except Exception as error:  # Shiny would end the session.
                    workspace.error = explained(error)
                self.refresh()

        return register

    def refresh(self) -> None:
        """Bring the reactive values into line with the workspace."""
        workspace = self.workspace
        workspace.run_what_is_on_view()
        state, data = workspace.history.present, workspace.data
        self.state.set(state)
        self.n_states.set(len(workspace.history.states))
        self.data.set(data)
        self.shown.set(data.part(workspace.index) if data else None)
        for kind in KINDS:
            analysis, result = state.recipe.analyses[kind] if state else None, workspace.result(kind)
            if kind == workspace.tab and not _same_regimes(self.results[kind](), result):
                self.isolate(None)
            if analysis != self.analyses[kind]():
                self.analyses[kind].set(analysis)
            self.results[kind].set(result)
        self.refused.set(workspace.refused)
        self.error.set(workspace.error)
        self.notice.set(workspace.notice)
        self.busy.set(bool(workspace.jobs))
        if workspace.tab != self._tab:
            self._tab = workspace.tab
            ui.update_navset("tab", workspace.tab, session=self.session)
        if workspace.jobs and not self._reporting:
            self._reporting = True
            self._later(self._report_progress())

    def isolate(self, regime: int | None) -> None:
        self.isolated.set(regime)
        self.tell("isolate", regime=regime)

    def download(self, name: str, write: Callable[[Path], object]) -> None:
        path = self.workspace.new_path(name)

        def offer(_: object) -> None:
            response = FileResponse(path, filename=path.name, background=BackgroundTask(path.unlink))
            self.tell("download", url=self.session.dynamic_route(f"file-{path.parent.name}", lambda _: response))

        self.workspace.start(f"download {name}", f"Writing {name}", lambda: write(path), then=offer)

    def tell(self, message: str, **content: object) -> None:
        """Call one of the message handlers of the page's scripts."""
        self._later(self.session.send_custom_message(message, content))

    def _later(self, work: Any) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _follow_tab(self, tab: str) -> None:
        self._tab = self.workspace.tab = tab

    async def _refresh_later(self) -> None:
        async with reactive.lock():
            if self._workspace:
                with reactive.isolate():
                    self.refresh()
                await reactive.flush()

    async def _report_progress(self) -> None:
        """Quick work shows no bar."""
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            if not (self._workspace and (jobs := self._workspace.jobs)):
                break
            words = f"{jobs[0].title}: {jobs[0].stage.lower()}" if jobs[0].stage else jobs[0].title
            self.tell("progress", words=words + f" (and {len(jobs) - 1} more)" * (len(jobs) > 1), share=jobs[0].share)
        self._reporting = False
        self.tell("progress", words="", share=None)


def _present(value: Value | None) -> Value:
    req(value is not None)
    assert value is not None
    return value


def _same_regimes(before: AnalysisResult | None, after: AnalysisResult | None) -> bool:
    """Whether an id means the same in both, as it does when only a name differs."""
    if before is None or after is None or before is after:
        return before is after
    same_fit = (before.unedited or before) is (after.unedited or after)
    return same_fit and before.model.naming_.targets == after.model.naming_.targets
