"""Decoding scores over sessions, subjects and settings."""
