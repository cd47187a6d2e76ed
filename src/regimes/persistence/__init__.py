"""The model file: its records, their checks, and the migrations from earlier formats. docs/models.md has the format."""
