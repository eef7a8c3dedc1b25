"""Figures of the analyses in `methods/units`."""
