"""A small builder of Plotly figures as plain dictionaries, far quicker to make than `go.Figure`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import theme
from .axes import Axes, Items
from .fitting import fitted


class Plot:
    """A grid of axes: `plot[row, column]`, `plot.all_axes` row by row, or `plot.axes` when there is one.

    Parameters
    ----------
    rows, columns
        The size of the grid.
    titles
        A heading for each of the axes, row by row.
    widths, heights
        The relative sizes of the columns and of the rows; by default equal.
    gaps
        The space between columns and between rows, as fractions of the figure.
    share_x, share_y
        Whether all axes have one range. Shared axes are labelled on the outside only.
    **layout
        Passed to Plotly's layout as they are.
    """

    def __init__(
        self,
        rows: int = 1,
        columns: int = 1,
        *,
        titles: Items = (),
        widths: Sequence[float] | None = None,
        heights: Sequence[float] | None = None,
        gaps: tuple[float, float] = (0.07, 0.14),
        share_x: bool = False,
        share_y: bool = False,
        **layout: Any,
    ) -> None:
        self.traces: list[dict[str, Any]] = []
        self.layout: dict[str, Any] = {**theme.LAYOUT, "shapes": [], "annotations": [], **layout}
        self.columns = columns
        self.all_axes: list[Axes] = []
        self.named_events: Axes | None = None  # the only axes whose events are labelled
        self.names: dict[str, list[str]] = {}  # of every position, by axis
        for row, (top, bottom) in enumerate(_domains(heights or [1] * rows, gaps[1])):
            for column, across in enumerate(_domains(widths or [1] * columns, gaps[0])):
                axes = Axes(self, len(self.all_axes), across, (1 - bottom, 1 - top))
                if share_x:
                    axes.share("x", labelled=row == rows - 1)
                if share_y:
                    axes.share("y", labelled=column == 0)
                self.all_axes.append(axes)
        for axes, title in zip(self.all_axes, titles, strict=False):
            axes.note(title, 0, 1, yanchor="bottom", font={"weight": 600}, name="heading")
        self.headings: list[dict[str, Any]] = list(self.layout["annotations"])

    def __getitem__(self, position: tuple[int, int]) -> Axes:
        return self.all_axes[position[0] * self.columns + position[1]]

    @property
    def axes(self) -> Axes:
        return self.all_axes[0]

    def hide_after(self, used: int) -> None:
        """Blank the axes that a last, short row leaves over."""
        for axes in self.all_axes[used:]:
            axes.x_axis(visible=False)
            axes.y_axis(visible=False)

    def figure(self, width: int = 12, height: int = 320) -> dict[str, Any]:
        """Finish the figure, with its labels fitted to a card.

        Parameters
        ----------
        width
            Of the card, in twelfths of the page.
        height
            Of the figure, in pixels.

        Returns
        -------
        dict
            With `data` and `layout`, as `plotly.graph_objects.Figure` takes it.
        """
        return {"data": self.traces, "layout": fitted(self.layout, self.traces, self.names, width, height)}


def _domains(sizes: Sequence[float], gap: float) -> list[tuple[float, float]]:
    gap = min(gap, 0.6 / len(sizes))
    lengths = np.array(sizes) / sum(sizes) * (1 - gap * (len(sizes) - 1))
    stops = np.cumsum(lengths + gap) - gap
    return [(max(0.0, float(a)), min(1.0, float(b))) for a, b in zip(stops - lengths, stops, strict=True)]
