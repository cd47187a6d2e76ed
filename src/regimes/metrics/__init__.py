"""Scores of a labelling against the user's own labels, one a row.

Rows whose truth is -1 or missing are left out. Unassigned rows stay in, as one more cluster.
"""

from regimes.metrics.scores import Scores, ami, ari, boundary_f1, covering, score

__all__ = ["Scores", "ami", "ari", "boundary_f1", "covering", "score"]
