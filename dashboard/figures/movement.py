"""Marking the times at which a score may come from movement."""

from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.plot import Axes


def mark_reactions(axes: Axes, first_reactions_ms: float | None, start_ms: float, stop_ms: float) -> None:
    """Shade the part of a time axis that lies after the first reactions."""
    if first_reactions_ms is not None and first_reactions_ms < stop_ms:
        axes.shade(max(first_reactions_ms, start_ms), stop_ms, colour=theme.HIGHLIGHT)
        axes.note("reactions", stop_ms, 1, xref=axes.x, xanchor="right", yanchor="top", font={"size": 11})
