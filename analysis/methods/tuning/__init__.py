"""Tuning curves, the information that they carry, and a model of learning."""
