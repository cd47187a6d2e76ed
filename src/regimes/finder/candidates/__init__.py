"""Possible groupings of the rows into regimes, at many time scales."""
