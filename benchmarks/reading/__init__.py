"""Reading files, in memory and as streams."""

RUNS = ["speed", "formats", "scale long", "scale shapes", "scale formats"]
