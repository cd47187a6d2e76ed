"""The five classical biclusterers, which take each row alone and know nothing of time."""

from regimes.models.classical.estimators import Bimax, ChengChurch, Plaid, Quest, XMotifs

__all__ = ["Bimax", "ChengChurch", "Plaid", "Quest", "XMotifs"]
