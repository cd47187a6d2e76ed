"""Delimited text, from bytes to typed columns."""
