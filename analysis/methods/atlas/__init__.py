"""Where and when each label is encoded, over the sessions and subjects of a study."""
