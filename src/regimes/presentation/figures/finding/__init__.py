"""Figures of regimes: when they occur, in which channels, and how they follow one another."""
