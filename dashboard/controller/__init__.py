"""From an address, and what the user just did, to what their screen should show."""
