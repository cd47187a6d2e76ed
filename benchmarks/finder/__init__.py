"""RegimeFinder: accuracy, promises on simulated data, and speed."""

RUNS = ["accuracy {data} {cache} [--peers {peers}]", "promises", "speed"]
