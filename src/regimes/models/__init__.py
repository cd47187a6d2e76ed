"""The estimators, the model file and the live monitor."""
