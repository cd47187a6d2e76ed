"""A run as a command and as Python, either of which repeats it."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from regimes.app.data import Data
from regimes.app.runs import Run
from regimes.models.base import PredictingModel
from regimes.recording import prepare


def command(run: Run) -> str:
    """The command has no steps of preparation but the choice of channels, so after others it reads the export."""
    data, lines = run.data, []
    if only_channels_chosen(data):
        file, reading = data.source.argument, dict(data.source.options)
        if data.steps:
            reading |= {"channels": list(data.recording.channels), "exclude": []}
        if data.source.path is None:
            lines.append("regimes demo")
    else:
        file, reading = data.export_name, {}
        lines.append("# First export the recording, under Prepare.")
        if len(data.recording.gaps):
            lines.append("# A file cannot mark a short gap, so only the Python repeats this exactly.")
    settings, out = _settings(run), "out"
    if "boundaries" in settings:
        settings["boundaries"] = "segments.csv"
        lines.append("# First download segments.csv, under Segment.")
    words = [run.method.kind, f"./{file}" if file.startswith("-") else file, *_options(reading), *run.method.options]
    lines.append(_joined("regimes", *words, *_options(settings), "--out", out))
    for action, (first, second) in run.cut.edits if isinstance(run.model, PredictingModel) else ():
        edit = f"{first}={second or ''}" if action == "rename" else f"{first},{second}"
        lines.append(_joined("regimes", "edit", f"{out}/model.regimes", f"--{action}", edit))
    return "\n".join(lines)


def python(run: Run) -> str:
    source, steps = run.data.source, run.data.steps
    imports = {f"from {step.function.__module__} import {step.function.__name__}" for step in steps}
    if any("condition" in step.arguments for step in steps):
        imports.add(f"from {prepare.__name__} import Condition")
    reading = _call("regimes.read", source.options, repr(source.argument))
    model = run.method.make().set_params(**_settings(run))
    usual = type(model)().get_params()
    home = "regimes.classical" if type(model).__module__.startswith("regimes.models.classical") else "regimes"
    settings = {name: value for name, value in model.get_params().items() if value != usual[name]}
    lines = ["import regimes", *sorted(imports), ""]
    lines.append(f"recording = {'regimes.simulate.example().recording' if source.path is None else reading}")
    lines += [f"recording = {_call(step.function.__name__, step.arguments, 'recording')}" for step in steps]
    lines.append(f"model = {_call(f'{home}.{type(model).__name__}', settings)}.fit(recording)")
    for action, (first, second) in run.cut.edits:
        lines.append(f"model.rename({ {first: second}!r})" if action == "rename" else f"model.merge({first}, {second})")
    return "\n".join(lines)


def only_channels_chosen(data: Data) -> bool:
    return all(step.function is prepare.choose_channels for step in data.steps)


def _settings(run: Run) -> dict[str, Any]:
    return {**run.settings, **({} if run.count is None else {"n_regimes": run.count})}


def _options(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{option}" if value else f"--no-{option}"
            continue
        if name == "per_channel":
            value = [f"{channel}:{key}={own}" for channel, each in value.items() for key, own in each.items()]
        for text in map(str, value if isinstance(value, list | tuple) else [value]):
            yield from [f"--{option}={text}"] if text.startswith("-") else [f"--{option}", text]


def _joined(*words: str) -> str:
    """Control characters are spelled out, as a terminal would act on them when they are pasted."""
    return " ".join(
        shlex.quote(word) if word.isprintable() else "$'{}'".format("".join(map("\\x{:02x}".format, word.encode())))
        for word in words
    )


def _call(function: str, named: Mapping[str, Any], *first: str) -> str:
    return f"{function}({', '.join([*first, *(f'{name}={value!r}' for name, value in named.items())])})"
