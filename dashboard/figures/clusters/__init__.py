"""Figures of the analyses in `methods/clusters`."""
