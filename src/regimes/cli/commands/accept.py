"""`regimes accept`."""

from pathlib import Path

from regimes.cli.commands.apply import for_model
from regimes.cli.output import print_lines
from regimes.cli.reading import File, ReadingOptions
from regimes.cli.terminal import note, working
from regimes.runtime.errors import RegimesError


def accept(
    model: Path,
    file: File,
    /,
    *,
    start: str = "0",
    stop: str | None = None,
    new_baseline: bool = False,
    out: Path | None = None,
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Accept a stretch of a recording as normal, so that a drift model raises no alarm for its like.

    Parameters
    ----------
    model
        The drift model, which is changed in place unless you give --out.
    file
        The recording; - for standard input.
    start
        Where the stretch starts: a row, or a duration from the first row such as 2h.
    stop
        Where it stops, in the same terms. Default: at the end.
    new_baseline
        Make the stretch the only normal behaviour, in place of the reference and all that was accepted.
    out
        Write the changed model to this file.
    """
    from regimes.models.drift import DriftModel
    from regimes.models.loading import load

    fitted = load(model)
    if not isinstance(fitted, DriftModel):
        raise RegimesError(f"{model} has regimes and no alarms. `regimes drift --out DIR` writes a model that has.")
    with working():
        recordings = for_model(reading, fitted).recordings(file)
        (fitted.new_baseline if new_baseline else fitted.accept)(recordings, start, stop)
    fitted.save(out or model)
    for remark in fitted.baseline_notes_[1:] if new_baseline else ():
        note(remark)
    print_lines([fitted.baseline_notes_[0 if new_baseline else -1]])
