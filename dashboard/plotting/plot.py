"""A small builder of Plotly figures as plain dictionaries, which are far quicker to make than `go.Figure`.

Every name, title and label given to it is escaped, so users' text stays text. Extra keywords go to the
Plotly trace or axis as they are; use `plain` on any text inside them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...analysis.core.result import Result
from ...analysis.text import as_text
from . import theme
from .fitting import fitted
from .fitting import plain as plain
from .resolution import MOST_COLUMNS, MOST_ROWS, averaged, centres_of

Items = Sequence[Any] | np.ndarray
Colours = str | Sequence[str]  # one for all, or one each
# Two colour bars, one above the other.
UPPER_BAR = {"len": 0.46, "y": 1, "yanchor": "top"}
LOWER_BAR = {"len": 0.46, "y": 0, "yanchor": "bottom"}


def colour_bar(title: str) -> dict[str, Any]:
    heading = {"text": plain(title), "side": "right", "font": {"size": 12}}
    return {"title": heading, "thickness": 10, "outlinewidth": 0, "xpad": 6, "ypad": 0, "nticks": 6}


class Plot:
    """A grid of axes: `plot[row, column]`, or `plot.axes` when there is one."""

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
        """`gaps` are between columns and between rows. Shared axes are labelled on the outside only."""
        self.traces: list[dict[str, Any]] = []
        self.layout: dict[str, Any] = {**theme.LAYOUT, "shapes": [], "annotations": [], **layout}
        self.columns = columns
        self.cells: list[Axes] = []
        self.named_events: Axes | None = None  # the one cell whose events are labelled
        self.names: dict[str, list[str]] = {}  # of every position, by axis
        for row, (top, bottom) in enumerate(_domains(heights or [1] * rows, gaps[1])):
            for column, across in enumerate(_domains(widths or [1] * columns, gaps[0])):
                axes = Axes(self, len(self.cells), across, (1 - bottom, 1 - top))
                if share_x:
                    axes.share("x", labelled=row == rows - 1)
                if share_y:
                    axes.share("y", labelled=column == 0)
                self.cells.append(axes)
        for axes, title in zip(self.cells, titles, strict=False):
            axes.note(title, 0, 1, yanchor="bottom", font={"weight": 600}, name="heading")
        self.headings: list[dict[str, Any]] = list(self.layout["annotations"])

    def __getitem__(self, cell: tuple[int, int]) -> "Axes":
        return self.cells[cell[0] * self.columns + cell[1]]

    @property
    def axes(self) -> "Axes":
        return self.cells[0]

    def hide_after(self, used: int) -> None:
        """Blank the cells that a last, short row leaves over."""
        for axes in self.cells[used:]:
            axes.x_axis(visible=False)
            axes.y_axis(visible=False)

    def figure(self, width: int = 12, height: int = 320) -> dict[str, Any]:
        """With its labels fitted to a card `width` twelfths wide, whose figure is `height` pixels high."""
        return {"data": self.traces, "layout": fitted(self.layout, self.traces, self.names, width, height)}


class Axes:
    def __init__(self, plot: Plot, index: int, across: tuple[float, float], up: tuple[float, float]) -> None:
        number = str(index + 1) if index else ""
        self.plot, self.x, self.y = plot, f"x{number}", f"y{number}"
        self.axis: dict[str, dict[str, Any]] = {
            "x": {**theme.AXIS, "domain": across, "anchor": self.y, "showgrid": False},
            "y": {**theme.AXIS, "domain": up, "anchor": self.x},
        }
        plot.layout.update({f"xaxis{number}": self.axis["x"], f"yaxis{number}": self.axis["y"]})

    def share(self, which: str, labelled: bool) -> None:
        self.axis[which]["showticklabels"] = labelled
        if self.x != "x":
            self.axis[which]["matches"] = which

    def x_axis(self, title: str = "", names: Items | None = None, **options: Any) -> None:
        """`names` label the positions 0, 1, 2...; only as many are shown as can be read."""
        self._label("x", title, names, options)

    def y_axis(self, title: str = "", names: Items | None = None, **options: Any) -> None:
        self._label("y", title, names, options)

    def _label(self, which: str, title: str, names: Items | None, options: dict[str, Any]) -> None:
        axis = self.axis[which]
        if title and axis.get("showticklabels", True):
            axis["title"] = {"text": plain(title), "standoff": 8, "font": {"size": 12}}
        if names is not None:
            self.plot.names[getattr(self, which)] = list(map(as_text, names))
            axis["showgrid"] = False
        axis.update(options)

    def time_axis(self, result: Result[Any], title: str = "Time", **options: Any) -> None:
        """Label x as time after the aligning event, and mark the events in range at their median times."""
        request = result.request
        self.x_axis(f"{title} after {event_name(request.align)} (ms)", **options)
        start_ms, stop_ms = options.get("range", (request.start_ms, request.stop_ms))
        for event, time_ms in result.facts.get("events_ms", {request.align: 0}).items():
            if start_ms < time_ms < stop_ms:
                named = event != request.align and self.plot.named_events in (None, self)
                self.vline(time_ms, event_name(event) * named)
                if named:
                    self.plot.named_events = self

    def trace(self, kind: str, name: object = None, **properties: Any) -> dict[str, Any]:
        """Any Plotly trace. One with a name is in the legend, once however often the name is used."""
        trace = {"type": kind, "xaxis": self.x, "yaxis": self.y, "showlegend": False, "name": ""}
        if name is not None:
            first = all(other["name"] != plain(name) for other in self.plot.traces)
            trace.update(name=plain(name), legendgroup=plain(name), showlegend=first)
        self.plot.traces.append({**trace, **properties})
        return self.plot.traces[-1]

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: object = None,
        colour: str = theme.ACCENT,
        width: float = 2,
        dash: str = "solid",
        **properties: Any,
    ) -> None:
        """NaN breaks the line. For more than a few pieces, `strokes` is far quicker."""
        style = {
            "mode": "lines",
            "line": {"color": colour, "width": width, "dash": dash},
            "yhoverformat": ".3~r",
        }
        self.trace("scatter", name, x=np.asarray(x), y=np.asarray(y), **{**style, **properties})

    def strokes(self, x: ArrayLike, y: ArrayLike, colour: str = theme.ACCENT, width: float = 1) -> None:
        """Lines through `x` and `y` [line, point] as one path; a trace would make an element of each."""
        points = np.stack(np.broadcast_arrays(x, y), axis=-1)
        if points.size:
            template = ("M%.6g,%.6g" + "L%.6g,%.6g" * (points.shape[1] - 1)) * len(points)
            path = template % tuple(points.ravel().tolist())
            self.shape("path", path=path, line={"color": colour, "width": width})

    def band(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, name: object = None, colour: str = theme.ACCENT
    ) -> None:
        x, low, high = np.broadcast_arrays(x, low, high)
        fill: dict[str, Any] = {"fill": "toself", "fillcolor": theme.faded(colour, 0.18), "hoverinfo": "skip"}
        self.line(np.r_[x, x[::-1]], np.r_[low, high[::-1]], name, colour, width=0, **fill)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: object = None,
        colour: Colours = theme.ACCENT,
        labels: Items | None = None,
        marker: dict[str, Any] | None = None,
        **properties: Any,
    ) -> None:
        """`labels` show on hover. Give `customdata`, a list, for a click to carry."""
        marker = {"color": colour, "size": 9, "opacity": 0.85, **(marker or {})}
        self._items("scatter", x, y, name, labels, {"mode": "markers", "marker": marker, **properties})

    def bars(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: object = None,
        colour: Colours = theme.ACCENT,
        labels: Items | None = None,
        **properties: Any,
    ) -> None:
        """For categories, put the bars at 0, 1, 2... and name them with `x_axis(names=...)`."""
        self._items("bar", x, y, name, labels, {"marker": {"color": colour}, **properties})

    def _items(
        self, kind: str, x: ArrayLike, y: ArrayLike, name: object, labels: Items | None, style: dict[str, Any]
    ) -> None:
        hover = {} if labels is None else {"hovertext": list(map(plain, labels))}
        formats = {"xhoverformat": ".4~r", "yhoverformat": ".3~r"}
        self.trace(kind, name, x=np.asarray(x), y=np.asarray(y), **{**formats, **hover, **style})

    def heatmap(
        self,
        z: ArrayLike,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        title: str = "",
        limits: tuple[float, float] | None = None,
        centre: float | None = None,
        colourbar: bool | dict[str, Any] = True,
        **properties: Any,
    ) -> None:
        """`z[row, column]` at cell centres `x` and `y`; diverging about `centre` if one is given."""
        values = np.asarray(z, np.float32)
        rows, columns = (
            np.arange(length) if centres is None else np.asarray(centres)
            for centres, length in zip((y, x), values.shape, strict=True)
        )
        rows, columns = centres_of(rows, MOST_ROWS), centres_of(columns, MOST_COLUMNS)
        values = averaged(averaged(values, MOST_ROWS, 0), MOST_COLUMNS, 1)
        style: dict[str, Any] = {
            "colorscale": theme.SEQUENTIAL if centre is None else theme.DIVERGING,
            "showscale": bool(colourbar),
            "hoverongaps": False,
            "zhoverformat": ".3~r",
            "colorbar": {**colour_bar(title), **(colourbar if isinstance(colourbar, dict) else {})},
        }
        if limits is not None:
            style.update(zmin=float(limits[0]), zmax=float(limits[1]))
        elif centre is not None:
            style["zmid"] = centre
        self.axis["y"]["showgrid"] = False
        self.trace("heatmap", x=columns, y=rows, z=values, **{**style, **properties})

    def hline(self, y: float, label: str = "", colour: str = theme.NEUTRAL, dash: str = "dash") -> None:
        line = {"color": colour, "width": 1, "dash": dash}
        self.shape("line", xref=f"{self.x} domain", x0=0, x1=1, y0=y, y1=y, line=line)
        if label:
            self.note(label, 1, y, yref=self.y, xanchor="right", yanchor="bottom", font={"size": 11})

    def vline(self, x: float, label: str = "", colour: str = theme.NEUTRAL, dash: str = "dot") -> None:
        """The label stands above the axes, and is left out if those on its left leave no room."""
        line = {"color": colour, "width": 1.2, "dash": dash}
        self.shape("line", yref=f"{self.y} domain", x0=x, x1=x, y0=0, y1=1, line=line)
        if label:
            self.note(label, x, 1, xref=self.x, yanchor="bottom", font={"size": 11}, name="label")

    def shade(self, x0: float, x1: float, label: str = "", colour: str = theme.NEUTRAL) -> None:
        fill = {"fillcolor": theme.faded(colour, 0.13), "line": {"width": 0}, "layer": "below"}
        self.shape("rect", yref=f"{self.y} domain", x0=x0, x1=x1, y0=0, y1=1, **fill)
        if label:
            self.note(label, x0, 0, xref=self.x, yanchor="bottom", font={"size": 11})

    def shape(self, kind: str, **properties: Any) -> None:
        self.plot.layout["shapes"].append({"type": kind, "xref": self.x, "yref": self.y, **properties})

    def note(self, text: object, x: float, y: float, **properties: Any) -> None:
        """Text at a fraction of the axes' width and height, unless `xref` or `yref` say otherwise."""
        place = {"xref": f"{self.x} domain", "yref": f"{self.y} domain", "xanchor": "left", "yanchor": "top"}
        note = {"text": plain(text), "x": x, "y": y, "showarrow": False, **place, **properties}
        self.plot.layout["annotations"].append(note)


def event_name(event: str) -> str:
    return event.removesuffix("_time").replace("_", " ")


def _domains(sizes: Sequence[float], gap: float) -> list[tuple[float, float]]:
    gap = min(gap, 0.6 / len(sizes))
    lengths = np.array(sizes) / sum(sizes) * (1 - gap * (len(sizes) - 1))
    stops = np.cumsum(lengths + gap) - gap
    return [(max(0.0, float(a)), min(1.0, float(b))) for a, b in zip(stops - lengths, stops, strict=True)]
