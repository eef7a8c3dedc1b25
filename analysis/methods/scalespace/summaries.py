"""The paper's two latencies of a map."""

import numpy as np


def latencies_ms(
    above: np.ndarray, stop_ms: np.ndarray, window_ms: np.ndarray, fraction: float
) -> tuple[np.ndarray, np.ndarray]:
    """The first end time, and the shortest length, at which any window reaches `fraction` of the peak.

    Parameters
    ----------
    above : array [..., window]
        Each map's score minus chance.
    stop_ms, window_ms : array [window]
        Each window's end time and length.
    fraction : float
        The share of the map's peak to reach.

    Returns
    -------
    earliest_ms, smallest_window_ms : array [...]
        NaN for a map that never rises above chance.

    References
    ----------
    Cassidente, Yan and Lee (2000). A Bayesian decision approach to evaluate local and contextual
    information in spike trains. Neurocomputing 32–33, 1013–1020.
    """
    peak = above.max(axis=-1, keepdims=True)
    reached = above >= fraction * peak - 1e-9
    earliest, smallest = (
        np.where(peak[..., 0] > 0, np.where(reached, values, np.inf).min(axis=-1), np.nan)
        for values in (stop_ms, window_ms)
    )
    return earliest, smallest
