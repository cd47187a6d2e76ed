"""Saved models on new recordings and on streams."""

RUNS = ["run [--data {data}]", "run --method biclusts [--data {data}]"]
