"""Grouping units by their activity over the trial."""
