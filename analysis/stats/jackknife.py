"""Whether the highest of several scores is above the others, from leaving out parts of the trials in turn."""

import numpy as np

from .permutation import TIE

_MOST_PARTS = 10


def part_count(smallest_class: int) -> int:
    """How many parts a jackknife has: ten, unless a class has fewer trials."""
    return max(2, min(smallest_class, _MOST_PARTS))


def parts_of(ranks: np.ndarray, codes: np.ndarray, parts: int) -> np.ndarray:
    """[trial]: each class's trials, by their `ranks` in it, cut into consecutive parts."""
    return np.asarray(ranks * parts // np.bincount(codes)[codes])


def lead_p(leads: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """The two-sided p of each lead, by Student's t with the jackknife's standard error.

    That error tends to be too large, so the test errs towards finding no lead.

    Parameters
    ----------
    leads : array [rival]
        The leader's score less each rival's, on all trials. One that is not positive gets p = 1.
    left_out : array [part, rival]
        The same without each part of the trials.

    Returns
    -------
    array [rival]

    References
    ----------
    Efron and Stein (1981), The jackknife estimate of variance, Annals of Statistics 9, 586–596.
    """
    from scipy.special import stdtr

    freedom = len(left_out) - 1
    error = np.sqrt(freedom * left_out.var(axis=0))
    return np.where(leads > TIE, 2 * stdtr(freedom, -leads / np.maximum(error, TIE)), 1.0)
