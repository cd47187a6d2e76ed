"""BiclusTS: the scan that cuts segments, and the search that biclusters them."""
