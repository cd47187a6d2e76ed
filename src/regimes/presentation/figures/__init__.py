"""One set of Plotly figures for notebooks, the report and the workbench.

Figures are built as plain dicts of NumPy arrays, as Plotly's validating classes take longer than a whole analysis.
"""
