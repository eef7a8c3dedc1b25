"""How well single trials of a signal tell the conditions apart."""

import numpy as np

from ...stats.nulls import Nulls

SHUFFLES = 99  # for each null


def explained_share(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """[signal], from `values[trial, signal]`: ε², the share of variance between conditions, 0 for noise."""
    sizes, centred = np.bincount(codes), values - values.mean(axis=0)
    sums = np.array([np.bincount(codes, column) for column in centred.T])
    between, total = (sums**2 / sizes).sum(axis=1), (centred**2).sum(axis=0)
    within = np.divide(total - between, total, out=np.full(len(total), np.nan), where=total > 1e-12)
    return np.nan_to_num(1 - within * (len(codes) - 1) / (len(codes) - len(sizes)))


def largest_share(values: np.ndarray, codes: np.ndarray) -> float:
    """The highest ε² that any weighted sum of `values[trial, signal]` has.

    Its null distribution bounds that of a source, even though the demixing was fitted to the classes' means.

    References
    ----------
    Roy (1953), On a heuristic method of test construction and its use in multivariate analysis, Annals of
    Mathematical Statistics 24, 220–238.
    """
    directions, lengths, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    whitened, sizes = directions * (lengths > 1e-9), np.bincount(codes)
    sums = np.array([np.bincount(codes, column) for column in whitened.T]) / np.sqrt(sizes)
    return float(1 - (1 - np.linalg.norm(sums, 2) ** 2) * (len(codes) - 1) / (len(codes) - len(sizes)))


def separation(
    rates_hz: np.ndarray, codes: np.ndarray, matrices: np.ndarray, nulls: Nulls
) -> tuple[np.ndarray, np.ndarray]:
    """Measure how much of each source's variance over trials lies between conditions.

    Matrices that differ between conditions separate them by themselves. They do so in the shuffles too, so
    the shuffled level allows for it.

    Parameters
    ----------
    rates_hz : array [trial, unit]
    codes : int array [trial]
        Each trial's condition.
    matrices : array [condition, source, unit]
        A trial is demixed by its condition's matrix.
    nulls : Nulls
        The rearrangements of `codes`.

    Returns
    -------
    explained : array [source]
        The share of variance, ε².
    shuffled_95 : array [source]
        The level that 95% of the rearrangements stay under; NaN if there are none.
    """
    shares = np.array(
        [
            explained_share(np.einsum("tsu,tu->ts", matrices[each], rates_hz), each)
            for each in (codes, *shuffled(codes, nulls))
        ]
    )
    return shares[0], np.array([nulls.threshold(own) for own in shares[1:].T], np.float64)


def shuffled(codes: np.ndarray, nulls: Nulls) -> list[np.ndarray]:
    return [row for batch in nulls.batches(SHUFFLES) for row in codes[batch]]
