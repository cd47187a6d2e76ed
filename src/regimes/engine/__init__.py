"""Rows from any source, their scaling and sampling, and the pass that adds them up over blocks."""
