"""Plain, frozen result types."""
