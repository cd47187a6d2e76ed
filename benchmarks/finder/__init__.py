"""RegimeFinder: accuracy, promises on simulated data, and speed."""

RUNS = ["accuracy {data} [--peers {peers} {cache}]", "ablation {data}", "examples {data}", "promises", "speed"]
