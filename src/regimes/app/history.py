"""Everything done in a session, in order. Going back and on from there drops nothing."""

from dataclasses import dataclass

from regimes.app.data import Data
from regimes.app.runs import Run
from regimes.presentation.summary import counted


@dataclass(frozen=True, eq=False)
class Event:
    """A recording was opened or prepared, or else a run was made on it."""

    data: Data
    run: Run | None = None

    @property
    def tab(self) -> str:
        return self.run.method.kind if self.run else "prepare" if self.data.steps else "data"

    @property
    def title(self) -> str:
        if self.run is None:
            return self.data.steps[-1].title if self.data.steps else f"Open {self.data.recording.name}"
        if self.tab == "drift":
            found = counted(len(self.run.drift.sources), "source")
        elif self.tab == "segment":
            found = counted(len(self.run.finding.segmentations[0].boundaries), "boundary", "boundaries")
        else:
            found = counted(len(self.run.finding.regimes), "regime")
        return f"{'Loaded' if self.run.loaded else self.run.method.title}: {found}"


@dataclass(frozen=True, eq=False)
class History:
    events: tuple[Event, ...] = ()
    position: int = -1

    @property
    def data(self) -> Data | None:
        return self.events[self.position].data if self.events else None

    def plus(self, event: Event) -> "History":
        return History((*self.events, event), len(self.events))

    def at(self, position: int) -> "History":
        return History(self.events, min(max(position, 0), len(self.events) - 1))

    def shown(self, kind: str) -> Run | None:
        """The run of this kind on the present recording: the last one up to here, or else the first one after."""
        return next((run for run in self._nearest(kind) if run.data is self.data), None)

    def precedent(self, kind: str) -> Run | None:
        """The run whose settings a new one starts from. It may be on another preparation of the same file."""
        same_file = (run for run in self._nearest(kind) if self.data and run.data.source is self.data.source)
        return self.shown(kind) or next(same_file, None)

    def _nearest(self, kind: str) -> list[Run]:
        events = (*self.events[: self.position + 1][::-1], *self.events[self.position + 1 :])
        return [event.run for event in events if event.run and event.tab == kind]
