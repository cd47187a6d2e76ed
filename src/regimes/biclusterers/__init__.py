"""The algorithms of the five classical biclusterers, on a matrix, and their blocks as regimes."""
