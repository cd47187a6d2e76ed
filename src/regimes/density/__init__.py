"""The engine: scaling, views, the Gaussian basis and block summaries."""
