"""Marking the times at which a score may come from movement."""

from . import theme
from .axes import Axes


def mark_reactions(axes: Axes, first_reactions_ms: float | None, start_ms: float, stop_ms: float) -> None:
    """Tint the part of a time axis that lies after the first reactions."""
    if first_reactions_ms is not None and first_reactions_ms < stop_ms:
        span = {"x0": max(first_reactions_ms, start_ms), "x1": stop_ms, "y0": 0, "y1": 1}
        fill = {"fillcolor": theme.faded(theme.PALETTE[1], 0.07), "line": {"width": 0}, "layer": "below"}
        axes.shape("rect", yref=f"{axes.y} domain", **span, **fill)
        axes.note("reactions", stop_ms, 1, xref=axes.x, xanchor="right", font={"size": 11})
