"""The windows of a scale-space map: every length at every end time."""

import numpy as np
import pandas as pd

from ... import settings
from ...data.clock import TICKS_PER_MS, ms_to_ticks
from ...errors import InputError
from ...features.selection import Selection
from ...features.windows import Windows
from ...text import listing
from .fields import MapRequest


def map_windows(request: MapRequest, selection: Selection) -> Windows:
    """Every window that ends on a step and lies inside the range, ordered by length and then by end."""
    assert request.windows_ms is not None and request.step_ms is not None, "resolve the request first"
    start, stop, step = ms_to_ticks([*request.range_ms, request.step_ms])
    lengths, steps = ms_to_ticks(request.windows_ms), (stop - start) // step
    settings.BINS.check(steps * len(lengths), "This map", "Use longer steps or fewer windows")
    ends = start + step * np.arange(1, steps + 1)
    starts = ends - lengths[:, None]
    inside = starts >= start
    if not inside.any():
        raise InputError(
            f"windows_ms: no window of {listing(request.windows_ms)} ms that ends on a step of "
            f"{request.step_ms:g} ms fits between {request.start_ms:g} and {request.stop_ms:g} ms. "
            "Shorten the windows or step_ms, or widen the range."
        )
    size = selection.observed.size * int(inside.sum())
    settings.CELLS.check(size, "Trials × units × windows", "Use longer steps or fewer units")
    return Windows(starts[inside], np.broadcast_to(ends, starts.shape)[inside])


def unused_length_notes(request: MapRequest, windows: Windows) -> list[str]:
    """A note, if some of the asked lengths do not fit the range."""
    longest = (windows.stops - windows.starts).max()
    too_long = [length for length in request.windows_ms or () if ms_to_ticks(length) > longest]
    return [f"Left out windows of {listing(too_long)} ms, which do not fit the range."] if too_long else []


def window_table(windows: Windows) -> pd.DataFrame:
    """One row a window: `start_ms`, `stop_ms` and its length, `window_ms`."""
    lengths_ms = (windows.stops - windows.starts) / TICKS_PER_MS
    return pd.DataFrame({"start_ms": windows.start_ms, "stop_ms": windows.stop_ms, "window_ms": lengths_ms})
