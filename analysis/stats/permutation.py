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


def stopping_point(best: float, nulls: np.ndarray, permutations: int) -> int | None:
    """After how many permutations a test plainly cannot pass; None if it has not come to that.

    That is when one null has reached the best score twice as often as would rule out p ≤ 0.05 over all the
    `permutations`. `permutation_p` of the draws up to that point is still a valid p.

    Parameters
    ----------
    best : float
        The highest of the observed statistics.
    nulls : array [null, permutation]
        Each permutation's maximum so far, in the order drawn.
    permutations : int
        The number planned for each null.

    References
    ----------
    Besag and Clifford (1991), Sequential Monte Carlo p-values, Biometrika 78, 301-304.
    """
    enough = max(2 * ALPHA * (1 + permutations), 1 / ALPHA)  # at least 20, so that there is a critical value
    stopped = np.flatnonzero(np.cumsum(nulls >= best - TIE, axis=1).max(axis=0) >= enough - TIE)
    return int(stopped[0]) + 1 if len(stopped) else None
