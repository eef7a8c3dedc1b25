"""What the recordings hold, and their firing rates and field potentials over time."""
