"""A table's columns: which are channels, and why the others are not."""
