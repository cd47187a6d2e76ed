"""The estimators of the classical biclusterers. Users reach them as `regimes.classical`."""
