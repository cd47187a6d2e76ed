"""Each estimator's settings, declared once for Python, the command and the workbench. Nothing here imports NumPy."""
