"""Sessions and studies, and where they come from."""
