"""The experiments of both papers, redone."""

RUNS = ["run [--data {data}]"]
