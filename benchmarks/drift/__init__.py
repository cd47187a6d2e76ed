"""DriftModel: sources, weights, alarms and speed."""

RUNS = ["run [--data {data}]", "run speed"]
