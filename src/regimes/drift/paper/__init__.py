"""Policker and Geva's algorithm and its two clusterers."""
