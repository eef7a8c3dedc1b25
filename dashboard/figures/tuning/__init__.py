"""Figures of the analyses in `methods/tuning`."""
