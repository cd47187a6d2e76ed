"""Results in; tables, figures and the report out."""
