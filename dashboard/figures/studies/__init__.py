"""Figures of the analyses in `methods/studies`."""
