"""Pure functions from a Result to what a card shows."""
