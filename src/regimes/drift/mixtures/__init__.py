"""Gaussian mixtures with missing values, fitted by EM."""
