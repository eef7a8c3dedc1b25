"""Figures of the analyses in `methods/population`."""
