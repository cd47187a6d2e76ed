"""A result's recipe as a command and as Python, either of which repeats it."""

import shlex
from collections.abc import Iterator, Mapping
from hashlib import sha256
from io import BytesIO
from typing import Any

import polars as pl

from regimes.app.methods import METHODS
from regimes.app.recipes.results import AnalysisResult
from regimes.presentation.text import write_table
from regimes.recording import prepare


def input_files(result: AnalysisResult) -> dict[str, tuple[str, str]]:
    """The options that take a file, each with the file's name and text.

    A name ends with a hash of the text, so that a command cannot be run with an earlier download by mistake.
    """
    texts = {}
    if (boundaries := result.analysis.settings.get("boundaries")) is not None:
        texts["boundaries"] = "".join(f"{line}\n" for line in ["start", 0, *boundaries])
    if result.analysis.examples:
        write_table(pl.DataFrame(result.analysis.examples_table), table := BytesIO())
        texts["examples"] = table.getvalue().decode()
    return {name: (f"{name}-{sha256(text.encode()).hexdigest()[:6]}.csv", text) for name, text in texts.items()}


def command(result: AnalysisResult) -> str:
    """The lines to run. The last is the one that writes the page's downloads."""
    recipe, analysis, inputs = result.data.recipe, result.analysis, input_files(result)
    files = recipe.files if result.index is None else [result.data.files[result.index]]
    lines = [f"# First download {name}." for name, _ in inputs.values()]
    if files[0].path is None:
        lines.append("regimes demo")
    if analysis.saved_model:
        words = ["apply", *map(_path, [analysis.saved_model.argument, *(file.argument for file in files)])]
    else:
        words = [
            analysis.kind,
            *(_path(file.argument) for file in files),
            *METHODS[analysis.kind][analysis.method].options,
        ]
    options = {**recipe.reading, "prepare": [step.text for step in recipe.steps], **analysis.settings}
    options |= {option: name for option, (name, _) in inputs.items()}
    if analysis.kind == "find":
        options |= {**_edit_options(result), "labels": True}
    return "\n".join([*lines, _joined("regimes", *words, *_options(options), "--out", "out")])


def python(result: AnalysisResult) -> str:
    recipe, analysis = result.data.recipe, result.analysis
    imports = {f"from {step.function.__module__} import {step.function.__name__}" for step in recipe.steps}
    if any("condition" in step.arguments for step in recipe.steps):
        imports.add(f"from {prepare.__name__} import Condition")
    lines, data = _reading(result)
    if analysis.saved_model:
        lines.append(f"model = regimes.load({analysis.saved_model.argument!r})")
    else:
        model = METHODS[analysis.kind][analysis.method].make().set_params(**analysis.settings)
        usual, name = type(model)().get_params(), type(model).__name__
        home = "regimes.classical" if ".classical" in type(model).__module__ else "regimes"
        settings = {setting: value for setting, value in model.get_params().items() if value != usual[setting]}
        lines += [f"examples = {analysis.examples_table!r}"] if analysis.examples else []
        lines.append(f"model = {_call(f'{home}.{name}', settings)}.fit({data}{', examples' * bool(analysis.examples)})")
    lines += [f"model.{edit.action}({', '.join(map(repr, edit.arguments))})" for edit in analysis.edits]
    if analysis.saved_model:
        lines.append(f"result = model.apply({data})")
    return "\n".join(["import regimes", *sorted(imports), "", *lines])


def _reading(result: AnalysisResult) -> tuple[list[str], str]:
    """The lines that read and prepare the recordings, and the variable that then holds them."""
    data, recipe = result.data, result.data.recipe
    chosen = range(len(data.parts)) if result.index is None else [result.index]
    steps = [
        f"recording = {_call(step.function.__name__, step.arguments_for(recipe.reading), 'recording')}"
        for step in recipe.steps
    ]
    files, reading = list(dict.fromkeys(data.files[index] for index in chosen)), recipe.reading
    if len(chosen) == 1 and "by" not in reading:
        call = _call("regimes.read", reading, repr(files[0].argument))
        return [f"recording = {call if files[0].path else 'regimes.simulate.example().recording'}", *steps], "recording"
    call, body = _call("regimes.read", reading, "file"), [*steps, "recordings.append(recording)"]
    body = [f"for recording in {call}:", *_indented(body)] if "by" in reading else [f"recording = {call}", *body]
    lines = ["recordings = []", f"for file in {[file.argument for file in files]!r}:", *_indented(body)]
    for index, recording in enumerate(data.recordings if result.index is None else ()):
        if recording.name != data.alone(index).name:
            lines.append(f"recordings[{index}].name = {recording.name!r}")
    return lines, "recordings"


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _edit_options(result: AnalysisResult) -> dict[str, list[str]]:
    """All the edits at once, by the ids from before the first, as `--merge` and `--rename` take them."""
    if result.unedited is None:
        return {}
    before, after = result.unedited.model.naming_, result.model.naming_
    merges, names = [], []
    for id, name in enumerate(after.names):
        members = sorted({old for old, new in zip(before.targets, after.targets, strict=True) if new == id})
        if len(members) > 1:
            merges.append(",".join(map(str, members)))
        if name != next(filter(None, (before.names[member] for member in members)), None):
            names.append(f"{members[0]}={name or ''}")
    return {"merge": merges, "rename": names}


def _path(argument: str) -> str:
    return f"./{argument}" if argument.startswith("-") else argument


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
