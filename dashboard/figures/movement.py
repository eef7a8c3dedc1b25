"""Marking the times at which a score may come from movement."""

from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.plot import Axes


def mark_reactions(axes: Axes, first_reactions_ms: float | None, start_ms: float, stop_ms: float) -> None:
    """Tint, under a thin strip, the part of a time axis that lies after the first reactions."""
    if first_reactions_ms is not None and first_reactions_ms < stop_ms:
        span = {"x0": max(first_reactions_ms, start_ms), "x1": stop_ms, "yref": f"{axes.y} domain", "y1": 1}
        for bottom, opacity in ((0, 0.035), (0.988, 0.55)):
            fill = theme.faded(theme.HIGHLIGHT, opacity)
            axes.shape("rect", y0=bottom, fillcolor=fill, line={"width": 0}, layer="below", **span)
        axes.note("reactions", stop_ms, 0.985, xref=axes.x, xanchor="right", font={"size": 11})
