"""The state model: its likelihood, its estimation, and the labels that it gives."""
