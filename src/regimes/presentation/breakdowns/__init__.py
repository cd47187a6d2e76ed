"""Regimes in the user's own terms: by day, by band of frequency, and against the columns that were set aside."""
