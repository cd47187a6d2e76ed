"""Features in; sources, weights and alarms out."""
