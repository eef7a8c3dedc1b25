"""Bringing a heatmap down to the rows and columns that a screen can show."""

import numpy as np

MOST_ROWS, MOST_COLUMNS = 250, 600


def group_size(length: int, most: int) -> int:
    """How many neighbours are averaged, at most."""
    return max(1, -(-length // most))


def _edges(length: int, most: int) -> np.ndarray:
    return np.linspace(0, length, 1 + -(-length // group_size(length, most)))


def averaged(values: np.ndarray, most: int, axis: int) -> np.ndarray:
    """Means of neighbours along an axis, of which at most `most` are left."""
    if values.shape[axis] <= most:
        return values
    edges = _edges(values.shape[axis], most).round().astype(int)
    sums = np.add.reduceat(values, edges[:-1], axis).swapaxes(axis, -1)
    return np.asarray(sums / np.diff(edges), np.float32).swapaxes(axis, -1)


def centres_of(centres: np.ndarray, most: int) -> np.ndarray:
    """The centres of `averaged` rows or columns. An even grid stays even: Plotly paints others slowly."""
    if len(centres) <= most:
        return centres
    edges = _edges(len(centres), most)
    return np.asarray(np.interp((edges[:-1] + edges[1:] - 1) / 2, np.arange(len(centres)), centres))
