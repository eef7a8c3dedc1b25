"""From tables and arrays to a Session. Every format and constructor passes through these checks."""
