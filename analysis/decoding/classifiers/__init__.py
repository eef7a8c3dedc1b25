"""One file a family of classifiers."""
