"""What the compiled loops of this package share."""

from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

# For every kernel whose sums may be taken in any order.
kernel = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
index: Any = np.uint64  # an unsigned index spares a kernel the test for negative ones


@register_jitable(inline="always")
def keep_winner(best: Any, winner: Any, value: Any, candidate: Any, margin: Any) -> tuple[Any, Any]:
    """One step of the search for the class with the highest decision value; for use in kernels.

    `best` is the highest value so far, and `winner` stands for its class: an index, or what it scores.
    Returns the two after the next class, whose `candidate` wins only if its `value` leads by more than
    `margin`. Ties thus go to the first class. It has no branch, so loops around it are vectorised.
    """
    return max(value, best), candidate if value > best + margin else winner


@register_jitable(inline="always")
def find_winners(values: np.ndarray, margin: Any, best: np.ndarray, winners: np.ndarray) -> None:
    """Fill `best` [item] with the highest of `values` [class, item], and `winners` with its class index."""
    for item in range(len(winners)):
        best[item], winners[item] = values[0, item], 0
    for class_index in range(1, len(values)):
        for item in range(len(winners)):
            best[item], winners[item] = keep_winner(
                best[item], winners[item], values[class_index, item], class_index, margin
            )
