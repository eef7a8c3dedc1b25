"""The p value of a permutation test, and the statistic that is needed to pass it."""

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05
TIE = 1e-9  # equal statistics can differ in their last digits when they are summed in another order


def permutation_p(observed: ArrayLike, null: ArrayLike, tolerance: float = TIE) -> np.ndarray:
    """One-sided p: (1 + the null values at least as large as the observed one) / (1 + permutations).

    Counting the observed arrangement as one of the permutations keeps p valid, and above zero.

    Parameters
    ----------
    observed : array of any shape
        The statistic under the real labels.
    null : array [permutation]
        The statistic under each permutation. To correct over `observed`, pass each permutation's maximum.
    tolerance : float
        A null value this little below the observed one counts as equal to it.

    Returns
    -------
    array shaped like `observed`
    """
    null = np.sort(null)
    smaller = np.searchsorted(null, np.asarray(observed) - tolerance)
    return np.asarray((1 + len(null) - smaller) / (1 + len(null)))


def critical_value(null: ArrayLike, alpha: float = ALPHA) -> float | None:
    """The statistic to exceed for `permutation_p` ≤ `alpha`; None if there are too few permutations."""
    null = np.sort(null)
    allowed = int(alpha * (1 + len(null)) + TIE)
    return float(null[-allowed]) if allowed else None
