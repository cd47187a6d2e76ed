"""Summaries in, boundaries out."""
