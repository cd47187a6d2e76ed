"""Figures of channels and scores as they are, whatever was found in them."""
