"""Applying a saved model, of regimes or of drift, to the recordings that are open."""

from htmltools import Tag

from regimes.app import widgets
from regimes.app.page import Page
from regimes.app.panels.analysis import change_to
from regimes.app.recipes.recipe import Analysis, InputFile
from regimes.models.base import PredictingModel
from regimes.models.loading import load


def control() -> Tag:
    return widgets.group("A saved model", widgets.upload("Apply a model", "apply_model"))


def serve(page: Page) -> None:
    @page.on("apply_model")
    def _apply(keys: tuple[str, ...]) -> None:
        path = page.workspace.uploaded(keys[0])
        kind = "find" if isinstance(load(path), PredictingModel) else "drift"
        change_to(page, Analysis(kind, saved_model=InputFile(path, path.name)), f"Apply {path.name}")
