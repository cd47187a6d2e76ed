"""BiclusTS and the scan: speed, and accuracy on planted regimes."""

RUNS = ["speed [--data {data}]"]
