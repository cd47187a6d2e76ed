"""Timings and long accuracy runs, in a folder for each topic. `python -m benchmarks` runs them all."""
