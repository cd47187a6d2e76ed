"""`regimes apply`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from regimes.cli.commands.drift import deliver_drifts
from regimes.cli.corrections import Corrections
from regimes.cli.output import RegimeOutput
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.terminal import note, working
from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from regimes.models.conventions import FittedOnRecordings
    from regimes.recording import Recording


def apply(
    model: Path,
    files: list[File],
    /,
    *,
    drift: bool = False,
    corrections: Corrections = Corrections(),
    output: RegimeOutput = RegimeOutput(),
    reading: ReadingOptions = ReadingOptions(),
) -> int:
    """Label new recordings with a saved model, or weigh them with a saved drift model.

    Parameters
    ----------
    model
        The model.regimes that --out wrote.
    files
        The recordings; - for standard input. Channels are matched by name.
    drift
        In place of labels, the weights of the model's regimes over time, which show gradual passages.
    """
    from regimes.models.base import PredictingModel
    from regimes.models.loading import load

    fitted = load(model)
    has_regimes = isinstance(fitted, PredictingModel)
    if (drift or not has_regimes) and (output.labels or output.bids):
        raise RegimesError("--labels and --bids are for labels, and this gives weights. Drop them.")
    if corrections != Corrections():
        if not has_regimes:
            raise RegimesError(f"{model} is a drift model, which has sources and no regimes to name or merge.")
        corrections.make(fitted)
    # Steps see the columns as the file has them, and the model then chooses its channels.
    reading = reading if reading.prepare else for_model(reading, fitted)
    with working():
        if drift or not has_regimes:
            weigh = fitted.drift if has_regimes else fitted.apply
            pairs, left_out = reading.each(files, lambda recording: (recording, weigh([recording])[0]))
            recordings, result = [recording for recording, _ in pairs], [weights for _, weights in pairs]
        else:
            recordings, left_out = reading.each(files, partial(_at_rate, fitted.finding_.outlines[0].rate))
            result = fitted.apply(recordings)
    outlines = [each.outline for each in result] if isinstance(result, list) else result.outlines
    for recording, outline in zip(recordings, outlines, strict=True):
        for remark in outline.notes[len(recording.notes) :]:
            note(f"{recording.name}: {remark}")
    if isinstance(result, list):
        deliver_drifts(result, recordings, [model, *files], output, left_out=left_out)
    else:
        output.deliver(result, recordings, [model, *files], left_out=left_out)
    return 1 if left_out else 0


def _at_rate(rate: float | None, recording: "Recording") -> "Recording":
    """Checked file by file, so that one at another rate does not stop the others."""
    from regimes.results.compatibility import check_rate

    check_rate(rate, recording.rate, recording.name)
    return recording


def for_model(reading: ReadingOptions, fitted: "FittedOnRecordings") -> ReadingOptions:
    """The options that read exactly a model's channels, even one that is constant here, and with its fillers."""
    channels = fitted.feature_names_in_.tolist()
    excluded = {part.strip() for entry in reading.exclude or () for part in (entry, *entry.split(","))}
    if needed := [channel for channel in channels if channel in excluded]:
        raise RegimesError(f"The model needs the channel {needed[0]!r}. Drop it from --exclude, or fit without it.")
    chosen = {part.strip() for entry in reading.channels or () for part in (entry, *entry.split(","))}
    if chosen and (needed := [channel for channel in channels if channel not in chosen]):
        raise RegimesError(f"The model needs the channel {needed[0]!r}. Drop --channels: the model chooses them.")
    # A comma would split a filler in two. The model itself takes out such a number.
    fillers = [text for text in fitted.na_values_ if "," not in text]
    return replace(reading, channels=channels, na_values=[*(reading.na_values or ()), *fillers] or None)
