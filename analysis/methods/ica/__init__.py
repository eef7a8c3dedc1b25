"""Independent components of trial-averaged rates."""
