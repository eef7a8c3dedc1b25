"""From a session to the arrays that an analysis reads, always [trial, unit, time]."""
