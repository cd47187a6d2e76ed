"""The `regimes` command: argument parsing and printing, and no analysis."""
