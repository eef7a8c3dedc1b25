"""How well single trials of a signal tell the conditions apart."""

import numpy as np

_SHUFFLES = 99


def explained_share(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """[signal], from `values[trial, signal]`: ε², the share of variance between conditions, 0 for noise."""
    sizes, centred = np.bincount(codes), values - values.mean(axis=0)
    sums = np.array([np.bincount(codes, column) for column in centred.T])
    between, total = (sums**2 / sizes).sum(axis=1), (centred**2).sum(axis=0)
    within = np.divide(total - between, total, out=np.full(len(total), np.nan), where=total > 1e-12)
    return np.nan_to_num(1 - within * (len(codes) - 1) / (len(codes) - len(sizes)))


def separation(
    rates_hz: np.ndarray, codes: np.ndarray, matrices: np.ndarray, seed: int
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
    seed : int
        Fixes the shuffles.

    Returns
    -------
    explained : array [source]
        The share of variance, ε².
    shuffled_95 : array [source]
        The level that 95% of label shuffles stay under.
    """
    rng = np.random.default_rng(seed)
    permutations = [codes, *(rng.permutation(codes) for _ in range(_SHUFFLES))]
    shares = [
        explained_share(np.einsum("tsu,tu->ts", matrices[each], rates_hz), each) for each in permutations
    ]
    return shares[0], np.quantile(shares[1:], 0.95, axis=0)
