"""A thin adapter for each kind of file or table."""
