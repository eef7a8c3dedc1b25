"""Colours for a heatmap of rates, normalised or not."""

from typing import Any

import numpy as np

from spikelens.analysis.features.normalisation import NEUTRAL, SCALE_NAMES, Normalisation


def rate_colours(values: np.ndarray, how: Normalisation) -> dict[str, Any]:
    """Keywords for `Axes.heatmap`. The top 2% saturate, so that one loud unit does not fade the rest."""
    centre = NEUTRAL.get(how)
    distances = np.abs(values - (centre or 0))
    reach = float(np.nanquantile(distances, 0.98) or np.nanmax(distances) or 1)
    limits = (0, reach) if centre is None else (centre - reach, centre + reach)
    return {"title": SCALE_NAMES[how], "centre": centre, "limits": limits}
