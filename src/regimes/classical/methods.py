"""The classical estimators by the names that `--method` takes."""

from regimes.classical.base import ClassicalModel
from regimes.classical.estimators import Bimax, ChengChurch, Plaid, Quest, XMotifs

METHODS: dict[str, type[ClassicalModel]] = {
    model.method: model for model in (ChengChurch, XMotifs, Plaid, Bimax, Quest)
}
