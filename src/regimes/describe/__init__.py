"""What each channel does in each regime, in the user's own units and in plain words. Every method uses this."""

from regimes.describe.measuring import summarise_runs, summarise_sample
from regimes.describe.summaries import ChannelSummaries
from regimes.describe.words import Describer, coupling_words

__all__ = ["ChannelSummaries", "Describer", "coupling_words", "summarise_runs", "summarise_sample"]
