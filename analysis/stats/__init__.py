"""Nulls, p values, corrections and intervals, on plain arrays."""
