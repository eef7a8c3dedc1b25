"""Figures of the analyses in `methods/activity`."""
