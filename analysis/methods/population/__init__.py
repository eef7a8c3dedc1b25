"""Decoding a label from a population of units."""
