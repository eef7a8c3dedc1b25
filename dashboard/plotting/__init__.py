"""The toolkit that figures share: theme, axes, marks, and fitting to a card."""
