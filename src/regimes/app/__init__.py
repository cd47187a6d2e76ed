"""The workbench: widgets on the library's functions, and no analysis of its own."""
