"""One user's work: its history, results, files and running jobs. It outlives a reload of the page."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from regimes.app.history import History, State
from regimes.app.jobs import Job, explained
from regimes.app.recipes.data import Data
from regimes.app.recipes.recipe import KINDS, DataRecipe, Recipe
from regimes.app.recipes.results import AnalysisResult, Results
from regimes.runtime.errors import RegimesError
from regimes.runtime.scratch_folders import ScratchFolder

_DOING = {"segment": "Segmenting", "find": "Finding regimes", "drift": "Finding drift"}


@dataclass(frozen=True)
class Change:
    """Something that the user has asked for."""

    title: str
    tab: str
    apply: Callable[[Recipe], Recipe]
    runs: str | None = None
    """The kind of analysis that must succeed for the change to be kept; else only the data must."""
    form: Mapping[str, Sequence[str]] = field(default_factory=dict)
    slider: bool = False


@dataclass(frozen=True, eq=False)
class _Running:
    job: Job
    goal: object
    """What it makes. Asking for the same again starts nothing."""


class Workspace:
    """Use it only from the event loop. `changed` is awaited whenever a job has ended."""

    def __init__(self) -> None:
        self.key = secrets.token_urlsafe(24)
        self.history, self.results = History(), Results()
        self.tab, self.index = "data", 0
        """The tab, and the recording of a study, that are on view."""
        self.error = self.notice = ""
        self.refused: DataRecipe | None = None
        """Files that could not be read, for another try with other options."""
        self.uploads: dict[str, Path] = {}
        self.changed: Callable[[], Awaitable[None]] | None = None
        self._running: dict[str, _Running] = {}
        self._given_up: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._folder = ScratchFolder()
        self._folders = count(1)

    @property
    def recipe(self) -> Recipe:
        if self.history.present is None:
            raise RegimesError("Open a file first.")
        return self.history.present.recipe

    @property
    def data(self) -> Data | None:
        return self.results.known_data(self.recipe.data) if self.history.present else None

    @property
    def jobs(self) -> list[Job]:
        return [each.job for each in self._running.values()]

    def result(self, kind: str) -> AnalysisResult | None:
        """What the present recipe gives for a tab, if that has been worked out."""
        if self.history.present is None:
            return None
        return self.results.known(self.recipe.data, self.recipe.analyses[kind], self.index)

    def open(self, data: DataRecipe) -> None:
        """Read other files, with no steps or settings but those in `data`."""
        self._propose(Change(f"Open {data.name}", "find", lambda _: Recipe(data)), Recipe(data), refusable=data)

    def change(self, change: Change) -> None:
        """Run the changed recipe, and go to it if that succeeds. Until then, and if it fails, the page stays."""
        if (recipe := change.apply(self.recipe)) != self.recipe:
            self._propose(change, recipe)
        elif change.runs:
            self._given_up.clear()

    def go_to(self, state: State) -> None:
        """Go to any state. The tab follows, to where the difference can be seen."""
        before = self.history.present
        undone = before is not None and before.parent is state and before.recipe.data.files == state.recipe.data.files
        self.tab = before.tab if before and undone else state.tab
        self.history.go_to(state)

    def run_what_is_on_view(self) -> None:
        """Work out the present recipe for the present tab, unless that was cancelled or has failed."""
        if self.history.present is None:
            return
        recipe, index = self.recipe, self.index
        if self.data is None:
            slot, title, goal = "data", "Reading", repr(recipe.data)
            work: Callable[[], object] = lambda: self.results.data(recipe.data)  # noqa: E731
        elif (slot := self.tab) in KINDS and self.result(slot) is None:
            title, goal = _DOING[slot], repr((recipe.data, recipe.analyses[slot], index))
            work = lambda: self.results.run(recipe.data, recipe.analyses[slot], index)  # noqa: E731
        else:
            return
        if goal not in self._given_up and slot not in self._running:
            self.start(f"{slot} on view", title, work, goal, otherwise=lambda: self._given_up.add(goal))

    def start(
        self,
        slot: str,
        title: str,
        work: Callable[[], Any],
        goal: object = None,
        then: Callable[[Any], object] = lambda _: None,
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        """Do `work` on a thread, in place of any other in this slot. `otherwise` follows a failure or Cancel."""
        if slot in self._running and goal is not None and self._running[slot].goal == goal:
            return
        self._stop(slot)
        running = self._running[slot] = _Running(Job(title, work), goal)
        self._tasks.add(task := asyncio.create_task(self._follow(slot, running, then, otherwise)))
        task.add_done_callback(self._tasks.discard)

    def cancel(self) -> None:
        for job in self.jobs:
            job.cancel()

    def new_path(self, name: str) -> Path:
        """A place in the workspace's folder. Of a name that the page gave, only the last part counts."""
        name = Path(name.replace("\0", "")).name
        (folder := Path(self._folder.path, str(next(self._folders)))).mkdir()
        return folder / ("recording" if name in ("", "..") else name)

    def uploaded(self, key: object) -> Path:
        if not isinstance(key, str) or key not in self.uploads:
            raise RegimesError("That file was not uploaded in this session.")
        return self.uploads[key]

    def close(self) -> None:
        self.cancel()
        self._running.clear()
        self._folder.cleanup()

    def _propose(self, change: Change, recipe: Recipe, refusable: DataRecipe | None = None) -> None:
        origin, index, tab, kind = self.history.present, self.index, self.tab, change.runs

        def work() -> object:
            return (
                self.results.run(recipe.data, recipe.analyses[kind], index)
                if kind
                else self.results.data(recipe.data).part(index).facts
            )

        def keep(_: object) -> None:
            self._keep(change, origin, follow=self.tab == tab, opened=refusable is not None)

        def refuse() -> None:
            if refusable and self.error:
                self.refused, self.tab = refusable, "data"

        slot = kind or "data"
        if (running := self._running.get(slot)) and running.goal != recipe and not change.slider:
            self.notice = f"Stopped, to make way for this: {running.job.title}."
        self._stop(f"{slot} on view")
        self.start(slot, change.title, work, recipe, keep, refuse)

    def _keep(self, change: Change, origin: State | None, follow: bool, opened: bool) -> None:
        """Add a change that has run. If the user has meanwhile gone to other data, the page stays there."""
        present = self.history.present
        here = opened or (present and origin and present.recipe.data == origin.recipe.data)
        parent = present if here else origin
        recipe = change.apply(parent.recipe if parent else Recipe(DataRecipe(())))
        state = self.history.add(State(recipe, change.title, change.tab, parent, change.form, change.slider))
        if not here:
            self.notice = f"Finished, and added to the history as {self.history.title_of(state)}"
            return
        self.history.go_to(state)
        if opened:
            self.refused, self.index = None, 0
        if follow or opened:
            self.tab = change.tab

    def _stop(self, slot: str) -> None:
        if running := self._running.pop(slot, None):
            running.job.cancel()

    async def _follow(
        self, slot: str, running: _Running, then: Callable[[Any], object], otherwise: Callable[[], object]
    ) -> None:
        await asyncio.wait([outcome := running.job.outcome])
        if self._running.get(slot) is not running:
            return
        del self._running[slot]
        try:
            otherwise() if outcome.cancelled() else then(outcome.result())
        except Exception as error:
            self.error = explained(error)
            otherwise()
        if self.changed:
            await self.changed()
