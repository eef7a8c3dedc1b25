"""Tuning curves, models of a population of them, and what such a population tells about the stimulus."""
