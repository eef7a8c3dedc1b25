"""A small builder of Plotly figures as plain dictionaries, which are far quicker to make than `go.Figure`.

Every name, title and label given to it is escaped, so users' text stays text. Extra keywords go to the
Plotly trace or axis as they are; use `plain` on any text inside them.
"""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text
from spikelens.dashboard.figures import theme

Items = Sequence[Any] | np.ndarray
MOST_ROWS, MOST_COLUMNS = 400, 600  # of a heatmap; a screen shows no more
# Two colour bars, one above the other.
UPPER_BAR = {"len": 0.46, "y": 1, "yanchor": "top"}
LOWER_BAR = {"len": 0.46, "y": 0, "yanchor": "bottom"}


def plain(value: object) -> str:
    """Text that Plotly shows as typed: no tags, templates or TeX."""
    return html.escape(as_text(value), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def colour_bar(title: str) -> dict[str, Any]:
    heading = {"text": plain(title), "side": "right", "font": {"size": 12}}
    return {"title": heading, "thickness": 10, "outlinewidth": 0, "xpad": 6, "ypad": 0}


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
        self.names: dict[str, Items] = {}  # of every position, by axis
        for row, (top, bottom) in enumerate(_domains(heights or [1] * rows, gaps[1])):
            for column, across in enumerate(_domains(widths or [1] * columns, gaps[0])):
                axes = Axes(self, len(self.cells), across, (1 - bottom, 1 - top))
                if share_x:
                    axes.share("x", labelled=row == rows - 1)
                if share_y:
                    axes.share("y", labelled=column == 0)
                self.cells.append(axes)
        for axes, title in zip(self.cells, titles, strict=False):
            axes.note(title, 0, 1, yanchor="bottom", font={"weight": 600})
        self.headings: list[dict[str, Any]] = list(self.layout["annotations"])

    def __getitem__(self, cell: tuple[int, int]) -> "Axes":
        return self.cells[cell[0] * self.columns + cell[1]]

    @property
    def axes(self) -> "Axes":
        return self.cells[0]

    def make_headroom(self) -> None:
        """Lift the headings and the legend by a line, for labels just above the axes."""
        for heading in self.headings:
            heading["yshift"] = 12
        self.lift_legend(40)

    def lift_legend(self, room: int = 50) -> None:
        """Put the legend at the very top, with `room` pixels for it and for the headings."""
        if self.layout["legend"] is theme.LAYOUT["legend"]:
            self.layout["legend"] = {**theme.LAYOUT["legend"], "yref": "container", "y": 1, "yanchor": "top"}
        self.layout["margin"] = {**self.layout["margin"], "t": max(room, self.layout["margin"].get("t", 0))}

    def hide_after(self, used: int) -> None:
        """Blank the cells that a last, short row leaves over."""
        for axes in self.cells[used:]:
            axes.x_axis(visible=False)
            axes.y_axis(visible=False)

    def figure(self) -> dict[str, Any]:
        return {"data": self.traces, "layout": self.layout}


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
            self.plot.names[getattr(self, which)] = names
            room = max(3, int(16 * (axis["domain"][1] - axis["domain"][0])))
            shown = list(range(0, len(names), max(1, -(-len(names) // room))))
            axis.update(tickvals=shown, ticktext=[plain(names[index]) for index in shown], showgrid=False)
        axis.update(options)

    def time_axis(self, result: Result[Any], title: str = "Time", **options: Any) -> None:
        """Label x as time after the aligning event, and mark the events in range at their median times."""
        request = result.request
        self.x_axis(f"{title} after {_event_name(request.align)} (ms)", **options)
        events = result.facts.get("events_ms", {request.align: 0})
        span = (request.stop_ms - request.start_ms) / np.ptp(self.axis["x"]["domain"])
        free_from = -np.inf
        for event, time_ms in sorted(events.items(), key=lambda item: item[1]):
            if not request.start_ms < time_ms < request.stop_ms:
                continue
            self.vline(time_ms)
            name = _event_name(event)
            half_width = span * len(name) / 200  # roughly, on a card of ordinary width
            if event != request.align and time_ms - half_width > free_from:
                self.note(
                    name, time_ms, 1, xref=self.x, xanchor="center", yanchor="bottom", font={"size": 10}
                )
                self.plot.make_headroom()
                free_from = time_ms + half_width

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
        """NaN breaks the line, so one trace can draw many segments."""
        style = {
            "mode": "lines",
            "line": {"color": colour, "width": width, "dash": dash},
            "yhoverformat": ".3~r",
        }
        self.trace("scatter", name, x=np.asarray(x), y=np.asarray(y), **{**style, **properties})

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
        colour: str | Sequence[str] = theme.ACCENT,
        labels: Items | None = None,
        marker: dict[str, Any] | None = None,
        **properties: Any,
    ) -> None:
        """`labels` show on hover. Give `customdata`, a list, for a click to carry."""
        style = {"mode": "markers", "marker": {"color": colour, "size": 9, "opacity": 0.85, **(marker or {})}}
        self.trace(
            "scatter", name, x=np.asarray(x), y=np.asarray(y), **{**style, **_hover(labels), **properties}
        )

    def bars(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: object = None,
        colour: str | Sequence[str] = theme.ACCENT,
        labels: Items | None = None,
        **properties: Any,
    ) -> None:
        """For categories, put the bars at 0, 1, 2... and name them with `x_axis(names=...)`."""
        style = {"marker": {"color": colour}, **_hover(labels)}
        self.trace("bar", name, x=np.asarray(x), y=np.asarray(y), **{**style, **properties})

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
        rows, values = _to_screen(rows, values, MOST_ROWS)
        columns, transposed = _to_screen(columns, values.T, MOST_COLUMNS)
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
        self.trace("heatmap", x=columns, y=rows, z=transposed.T, **{**style, **properties})

    def hline(self, y: float, label: str = "", colour: str = theme.NEUTRAL, dash: str = "dash") -> None:
        line = {"color": colour, "width": 1, "dash": dash}
        self.shape("line", xref=f"{self.x} domain", x0=0, x1=1, y0=y, y1=y, line=line)
        if label:
            self.note(label, 1, y, yref=self.y, xanchor="right", yanchor="bottom", font={"size": 11})

    def vline(self, x: float, label: str = "", colour: str = theme.NEUTRAL, dash: str = "dot") -> None:
        line = {"color": colour, "width": 1.2, "dash": dash}
        self.shape("line", yref=f"{self.y} domain", x0=x, x1=x, y0=0, y1=1, line=line)
        if label:
            self.note(label, x, 1, xref=self.x, font={"size": 11})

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


def _event_name(event: str) -> str:
    return event.removesuffix("_time").replace("_", " ")


def _hover(labels: Items | None) -> dict[str, Any]:
    formats = {"xhoverformat": ".4~r", "yhoverformat": ".3~r"}
    return formats if labels is None else {**formats, "hovertext": [plain(label) for label in labels]}


def _domains(sizes: Sequence[float], gap: float) -> list[tuple[float, float]]:
    gap = min(gap, 0.6 / len(sizes))
    lengths = np.array(sizes) / sum(sizes) * (1 - gap * (len(sizes) - 1))
    stops = np.cumsum(lengths + gap) - gap
    return [(max(0.0, float(a)), min(1.0, float(b))) for a, b in zip(stops - lengths, stops, strict=True)]


def _to_screen(centres: np.ndarray, values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Average neighbouring rows until at most `most` are left."""
    if len(values) <= most:
        return centres, values
    firsts = np.arange(0, len(values), -(-len(values) // most))
    sizes = np.diff(np.r_[firsts, len(values)])
    means = np.add.reduceat(values, firsts) / sizes[:, None]
    return np.add.reduceat(centres[: len(values)], firsts) / sizes, means.astype(np.float32)
