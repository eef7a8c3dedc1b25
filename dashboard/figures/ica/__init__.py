"""Figures of the analyses in `methods/ica`."""
