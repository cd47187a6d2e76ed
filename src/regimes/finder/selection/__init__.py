"""The choice among the candidates."""
