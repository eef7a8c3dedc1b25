"""Folds, classifiers, metrics and nulls, on plain arrays."""
