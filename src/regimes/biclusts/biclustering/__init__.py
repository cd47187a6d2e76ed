"""Segments in, regimes out."""
