"""The latencies and the signature of a map."""

import numpy as np

SIGNATURES = ("gradual decay", "sharp fall", "sustained", "rising", "none")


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


def profile_window_ms(stop_ms: np.ndarray, window_ms: np.ndarray) -> float:
    """The row of the map that signatures are read from: nearest to an eighth of the time after the event."""
    first, last = _response_range_ms(stop_ms, window_ms)
    return float(window_ms[np.argmin(np.abs(np.log(window_ms * 8 / (last - first))))])


def signature(above: np.ndarray, stop_ms: np.ndarray, window_ms: np.ndarray) -> str:
    """Name the time course of one significant map, by the rules in docs/scale-space.md.

    Parameters
    ----------
    above : array [window]
        The map's score minus chance.
    stop_ms, window_ms : array [window]
        Each window's end time and length.

    Returns
    -------
    {"gradual decay", "sharp fall", "sustained", "rising"}
    """
    first, last = _response_range_ms(stop_ms, window_ms)
    length = profile_window_ms(stop_ms, window_ms)
    row = (window_ms == length) & (stop_ms > first)
    profile, times = above[row], stop_ms[row]
    peak, peak_ms = profile.max(), times[profile.argmax()]
    if times[np.argmax(profile >= 0.7 * peak)] > (first + last) / 2:
        return "rising"
    if profile[times >= last - (last - first) / 4].mean() >= 0.6 * peak:
        return "sustained"
    soon_after = profile[(times >= peak_ms + length) & (times <= peak_ms + 2 * length)]
    return "sharp fall" if len(soon_after) and soon_after.mean() < peak / 3 else "gradual decay"


def _response_range_ms(stop_ms: np.ndarray, window_ms: np.ndarray) -> tuple[float, float]:
    """The part of the map after the event, or all of it if it ends by then."""
    first, last = (stop_ms - window_ms).min(), stop_ms.max()
    return max(first, 0) if last > 0 else first, last
