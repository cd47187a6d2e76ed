"""The five classical biclusterers, which take each row alone and know nothing of time."""

from regimes.classical.estimators import Bimax, ChengChurch, Plaid, Quest, XMotifs

__all__ = ["Bimax", "ChengChurch", "Plaid", "Quest", "XMotifs"]
