"""Sampled signals with annotations, as EEG and ECG systems store them."""
