"""Classes from a label column."""

from typing import Literal

import numba
import numpy as np
import pandas as pd

from ..errors import InputError
from ..text import listing
from .filters import Value, distinct, is_numeric

Split = Literal["median", "quartiles"] | float


def is_continuous(column: pd.Series) -> bool:
    """Whether a label is a measurement, whose values recur too rarely to be classes."""
    if not is_numeric(column):
        return False
    numbers = column.to_numpy(np.float64, na_value=np.nan)
    sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)[1]
    if len(sizes) <= 8 or sizes.sum() >= 4 * len(sizes) + len(sizes) ** 2 / 8:
        return False
    # A large set of stimuli has few repeats too, but nearly every one of its values is repeated.
    repeated = (sizes > 1).mean() >= 0.9
    return not (repeated and (len(sizes) <= 50 or sizes.max() <= 2 * sizes.min()))


def make_classes(column: pd.Series, split: Split | None) -> tuple[list[Value], np.ndarray]:
    """Sort a label's values into classes.

    Parameters
    ----------
    column : Series
        The label, without missing values.
    split : "median", "quartiles", float or None
        How a numeric label is cut in two. With None, each distinct value is a class.

    Returns
    -------
    classes : list
        In sorted order.
    codes : int array [row]
        Each row's class index; -1 for a row between the outer quartiles.
    """
    if split is None:
        classes = distinct(column)
        return classes, pd.Index(classes).get_indexer(column)
    if not is_numeric(column):
        raise InputError(
            f"split: '{column.name}' is not numeric (it holds {listing(distinct(column), 3)}), so it cannot "
            "be split. Leave split out, or write plain numbers in that column."
        )
    values = column.to_numpy(np.float64)
    if split == "quartiles":
        low, high = np.quantile(values, [0.25, 0.75])
        if low == high:
            raise InputError(
                f"split: both quartiles of '{column.name}' are {low:g}. Split at the median or a threshold."
            )
        return [f"up to {low:g}", f"from {high:g}"], np.select([values <= low, values >= high], [0, 1], -1)
    threshold = float(np.median(values)) if split == "median" else split
    if split == "median" and threshold == values.max() > values.min():
        # Ties put the median at the top, where nothing would lie above it.
        threshold = values[values < threshold].max()
    return [f"up to {threshold:g}", f"above {threshold:g}"], (values > threshold).astype(np.int64)


def rank_within(codes: np.ndarray) -> np.ndarray:
    """[trial]: how many earlier trials have the same class index."""
    rank = codes.astype(np.int64)
    _replace_by_rank(rank, np.zeros(rank.max(initial=0) + 1, np.int64))
    return rank


@numba.njit(nogil=True, cache=True)
def _replace_by_rank(codes: np.ndarray, seen: np.ndarray) -> None:
    for trial in range(len(codes)):
        code = codes[trial]
        codes[trial] = seen[code]
        seen[code] += 1
