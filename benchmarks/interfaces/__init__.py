"""Each feature through Python, the command, the report and the workbench."""

RUNS = ["doors", "report", "workbench"]
