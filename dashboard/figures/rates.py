"""Colours for a heatmap of rates, normalised or not."""

from typing import Any

import numpy as np

from spikelens.analysis.features.normalisation import NEUTRAL, SCALE_NAMES, Normalisation
from spikelens.dashboard.figures import theme


def rate_colours(values: np.ndarray, how: Normalisation) -> dict[str, Any]:
    """Keywords for `Axes.heatmap`. The top 1% saturate, so that one loud unit does not fade the rest."""
    centre = NEUTRAL.get(how)
    distances = np.abs(values[np.isfinite(values)] - (centre or 0))
    reach = float((distances.any() and (np.quantile(distances, 0.99) or distances.max())) or 1)
    if centre is None:
        return {"title": SCALE_NAMES[how], "limits": (0, reach)}
    # A rate cannot fall by more than its baseline, so the blue half of the scale ends there.
    below = reach if how == "zscore" else min(reach, 1)
    stops = np.interp([stop for stop, _ in theme.DIVERGING], [0, 0.5, 1], [0, below / (below + reach), 1])
    scale = [[stop, colour] for stop, (_, colour) in zip(stops.tolist(), theme.DIVERGING, strict=True)]
    return {"title": SCALE_NAMES[how], "limits": (centre - below, centre + reach), "colorscale": scale}
