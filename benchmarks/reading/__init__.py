"""Reading files, in memory and as streams."""

RUNS = ["speed", "scale long", "scale shapes", "scale formats"]
