"""The weights θ(t) of fixed sources, and their errors."""
