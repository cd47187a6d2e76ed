"""The steps of `RegimeFinder`: features, time scales, candidates, the choice among them, and labelling."""
