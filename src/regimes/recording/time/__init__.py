"""Clocks: finding them, reading them, and what they say of rate and gaps."""
