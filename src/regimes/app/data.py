"""A recording in the workbench, with the way it came to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

from regimes.app.steps import Step
from regimes.engine.source import Span
from regimes.presentation.figures.series.envelope import Envelope
from regimes.recording import Recording, read
from regimes.recording.overview import overview
from regimes.simulate import example


@dataclass(frozen=True, eq=False)
class Source:
    """The file that the command named, an upload in the session's own folder, or without a path the demo."""

    path: Path | None = None
    argument: str = "regimes-demo/demo.csv"
    """How a command names it."""
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Data:
    source: Source
    recording: Recording
    facts: dict[str, Any]
    """The recording's `overview`."""
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, source: Source) -> Self:
        recording = example().recording if source.path is None else read(source.path, **source.options)
        return cls(source, recording, overview(recording))

    def after(self, step: Step) -> "Data":
        recording = step.on(self.recording)
        return Data(self.source, recording, overview(recording), (*self.steps, step))

    @property
    def token(self) -> str:
        """Tells it from the others in the history, all of which stay alive."""
        return str(id(self))

    @property
    def stem(self) -> str:
        return Path(self.recording.name).name.split(".")[0] or "recording"

    @property
    def export_name(self) -> str:
        return f"{self.stem}-prepared.csv"

    def envelope(self, channels: Sequence[str], span: Span | None = None) -> Envelope:
        """The last few are kept, so that other regimes are drawn over them without a pass over the rows."""
        return self._envelopes(tuple(channels), span)  # type: ignore[no-any-return]

    @cached_property
    def _envelopes(self) -> Any:
        return lru_cache(maxsize=4)(partial(Envelope.of, self.recording))
