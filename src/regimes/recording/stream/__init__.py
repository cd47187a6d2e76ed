"""Recordings larger than memory: read a piece at a time, here or on a cluster, whenever an analysis asks."""
