"""`regimes edit`."""

from pathlib import Path
from typing import TYPE_CHECKING

from regimes.cli.corrections import Corrections
from regimes.cli.output import print_json, print_lines
from regimes.cli.terminal import note
from regimes.runtime.errors import RegimesError

if TYPE_CHECKING:
    from regimes.models.base import PredictingModel


def edit(
    model: Path,
    /,
    *,
    corrections: Corrections = Corrections(),
    n_regimes: str | None = None,
    out: Path | None = None,
    json: bool = False,
) -> None:
    """Name, merge or recut a model's regimes, and list them. All ids are those from before the command.

    Parameters
    ----------
    model
        The model file, which is changed in place unless you give --out.
    n_regimes
        Cut the default method's model into this many regimes, without the data; auto for its own choice.
    out
        Write the changed model to this file, which must be new or a model file.
    json
        Print one JSON document in place of the list.
    """
    from regimes.models.base import PredictingModel
    from regimes.models.loading import load
    from regimes.presentation.document import finding_document
    from regimes.presentation.summary import regime_lines

    fitted = load(model)
    if not isinstance(fitted, PredictingModel):
        raise RegimesError(f"{model} is a drift model, which has sources and no regimes to name or merge.")
    if n_regimes is not None:
        _recut(fitted, n_regimes, edits=corrections != Corrections(), in_place=out is None)
    before = fitted.naming_
    new_ids = corrections.make(fitted)
    if out is not None or n_regimes is not None or fitted.naming_ != before:
        fitted.save(out or model)
    if moves := [f"{old} is now {new}" for old, new in enumerate(new_ids) if new != old]:
        note(f"Regime {', '.join(moves)}.")
    if json:
        print_json(finding_document(fitted.finding_))
    else:
        print_lines(regime_lines(fitted.finding_))


def _recut(fitted: "PredictingModel", count: str, *, edits: bool, in_place: bool) -> None:
    from regimes.models.finder import RegimeFinder

    if not isinstance(fitted, RegimeFinder):
        raise RegimesError("Only the default method's models can be recut. Use --merge, or fit again.")
    if edits:
        raise RegimesError("--n-regimes gives the regimes new ids. Run it first, then name or merge them.")
    if count != "auto" and not count.isdecimal():
        raise RegimesError(f"--n-regimes is a whole number or auto, not {count!r}.")
    was_edited = fitted.is_edited_
    fitted.recut(None if count == "auto" else int(count))
    if in_place and was_edited:
        raise RegimesError("That would drop the model's names and merges. Give --out FILE for the recut model.")
    for remark in fitted.finding_.notes:
        note(remark)
