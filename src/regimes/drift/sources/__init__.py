"""The sources' densities, and the search for their number and shapes."""
