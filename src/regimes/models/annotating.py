"""How estimators hand their results to the tools of EEG and physiology."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from regimes.presentation.annotations import annotations_of, check_target
from regimes.results.drift import Drift
from regimes.results.finding import Finding
from regimes.runtime.files import staged


class GivesAnnotations(ABC):
    """An estimator whose episodes or alarms can be had as annotations."""

    @abstractmethod
    def _annotated(self) -> Finding | Sequence[Drift]:
        """The result of the fit."""

    def to_annotations(self, recording: int = 0) -> Any:
        """The episodes, or a drift model's alarms, for MNE: `raw.set_annotations(model.to_annotations())`.

        Parameters
        ----------
        recording : int
            Its position, after a fit on several.

        Returns
        -------
        mne.Annotations
            In seconds from the recording's first row, and named after the regimes or the alarms.
        """
        return annotations_of(self._annotated(), recording).to_mne()

    def write_annotations(self, path: str | PathLike[str], recording: int = 0) -> None:
        """Write the episodes, or a drift model's alarms, as a file of annotations.

        Parameters
        ----------
        path : str or path
            A name that ends in ".edf" for EDF+, or in "-annot.fif" for MNE. A file with signals is never replaced.
        recording : int
            Its position, after a fit on several.
        """
        annotations, path = annotations_of(self._annotated(), recording), Path(path).expanduser()
        check_target(path)
        with staged(path.parent) as folder:
            annotations.write(folder / path.name)
