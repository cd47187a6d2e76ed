"""`regimes demo`."""

from pathlib import Path

from regimes.cli.output import Output
from regimes.cli.terminal import note, working


def demo(*, out: Path = Path("regimes-demo"), json: bool = False) -> None:
    """Simulate an outing with a wearable, find its regimes, and write the recording and the report.

    Parameters
    ----------
    out
        Folder for the recording, the tables, the report and the model.
    json
        Print one JSON document in place of the summary.
    """
    from regimes.methods import estimator
    from regimes.presentation.recording_files import write_recording
    from regimes.runtime.files import staged
    from regimes.simulate import example

    recording = example().recording
    with working():
        model = estimator("auto").fit(recording)
    with staged(out) as folder:
        write_recording(recording, folder / recording.name)
    Output(out=out, json=json).deliver(model.finding_, [recording], (), model)
    note(f"Open {out / 'report.html'} in a browser. The recording is {out / recording.name}.")
