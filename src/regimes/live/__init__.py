"""Fitted models on rows that are still arriving."""
