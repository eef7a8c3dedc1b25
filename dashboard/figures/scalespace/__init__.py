"""Figures of the analyses in `methods/scalespace`."""
