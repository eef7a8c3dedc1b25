"""Drawing on one pair of axes.

Every name, title and label given here is escaped, so users' text stays text. Extra keywords go to the
Plotly trace or axis as they are; use `plain` on any text inside them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...analysis.core.result import Result
from ...analysis.text import as_text
from . import theme
from .fitting import plain
from .resolution import MOST_COLUMNS, MOST_ROWS, averaged, centres_of

if TYPE_CHECKING:
    from .plot import Plot

Items = Sequence[Any] | np.ndarray
Colours = str | Sequence[str]  # one for all, or one each
# Two colour bars, one above the other.
UPPER_BAR = {"len": 0.46, "y": 1, "yanchor": "top"}
LOWER_BAR = {"len": 0.46, "y": 0, "yanchor": "bottom"}


def colour_bar(title: str) -> dict[str, Any]:
    heading = {"text": plain(title), "side": "right", "font": {"size": 12}}
    return {"title": heading, "thickness": 10, "outlinewidth": 0, "xpad": 6, "ypad": 0, "nticks": 6}


class Axes:
    """One pair of axes of a `Plot`, on which its methods draw."""

    def __init__(
        self, plot: "Plot", index: int, across: tuple[float, float], up: tuple[float, float]
    ) -> None:
        number = str(index + 1) if index else ""
        self.plot, self.x, self.y = plot, f"x{number}", f"y{number}"
        self.axis: dict[str, dict[str, Any]] = {
            "x": {**theme.AXIS, "domain": across, "anchor": self.y, "showgrid": False},
            "y": {**theme.AXIS, "domain": up, "anchor": self.x},
        }
        self.titles = {"x": "", "y": ""}  # also where a shared axis does not show its own
        self.whole_map: tuple[np.ndarray, np.ndarray, np.ndarray] | None = (
            None  # x, y and z, before averaging
        )
        plot.layout.update({f"xaxis{number}": self.axis["x"], f"yaxis{number}": self.axis["y"]})

    def share(self, which: str, labelled: bool) -> None:
        self.axis[which]["showticklabels"] = labelled
        if self.x != "x":
            self.axis[which]["matches"] = which

    def x_axis(self, title: str = "", names: Items | None = None, **options: Any) -> None:
        """Label the x axis.

        Parameters
        ----------
        title
            With its unit, such as "Rate (Hz)".
        names
            Of the positions 0, 1, 2... Only as many are shown as can be read.
        **options
            Passed to the Plotly axis as they are, such as `range`.
        """
        self._label("x", title, names, options)

    def y_axis(self, title: str = "", names: Items | None = None, **options: Any) -> None:
        """Label the y axis. The parameters are those of `x_axis`."""
        self._label("y", title, names, options)

    def _label(self, which: str, title: str, names: Items | None, options: dict[str, Any]) -> None:
        axis = self.axis[which]
        self.titles[which] = title or self.titles[which]
        if title and axis.get("showticklabels", True):
            axis["title"] = {"text": plain(title), "standoff": 8, "font": {"size": 12}}
        if names is not None:
            self.plot.names[getattr(self, which)] = list(map(as_text, names))
            axis["showgrid"] = False
        axis.update(options)

    def time_axis(self, result: Result[Any], title: str = "Time", **options: Any) -> None:
        """Label x as time after the aligning event, and mark the events in range at their median times.

        Parameters
        ----------
        result
            Of a Request that has `TrialFields`.
        title
            What comes before "after onset (ms)".
        **options
            Passed to the Plotly axis as they are.
        """
        request = result.request
        self.x_axis(f"{title} after {event_name(request.align)} (ms)", **options)
        start_ms, stop_ms = options.get("range", (request.start_ms, request.stop_ms))
        for event, time_ms in result.facts.get("events_ms", {request.align: 0}).items():
            if start_ms < time_ms < stop_ms:
                named = event != request.align and self.plot.named_events in (None, self)
                self.vline(time_ms, event_name(event) if named else "")
                if named:
                    self.plot.named_events = self

    def trace(self, trace_type: str, name: object = None, **properties: Any) -> dict[str, Any]:
        """Add any Plotly trace.

        Parameters
        ----------
        trace_type
            Plotly's name for it, such as "box".
        name
            For the legend, which lists each name once however often it is used.
        **properties
            Passed to the Plotly trace as they are.

        Returns
        -------
        dict
            The trace, which can still be changed.
        """
        trace = {"type": trace_type, "xaxis": self.x, "yaxis": self.y, "showlegend": False, "name": ""}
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
        """Draw a line. For more than a few of them, `strokes` is far quicker.

        Parameters
        ----------
        x, y
            The points. NaN breaks the line.
        name
            For the legend; with none, it is left out of the legend.
        colour, width, dash
            A CSS colour, pixels, and Plotly's name of a style such as "dot".
        **properties
            Passed to the Plotly trace as they are.
        """
        style = {
            "mode": "lines",
            "line": {"color": colour, "width": width, "dash": dash},
            "yhoverformat": ".3~r",
        }
        self.trace("scatter", name, x=np.asarray(x), y=np.asarray(y), **{**style, **properties})

    def strokes(self, x: ArrayLike, y: ArrayLike, colour: str = theme.ACCENT, width: float = 1) -> None:
        """Draw many lines as one path, without hover text.

        Parameters
        ----------
        x, y
            Arrays [line, point], which are broadcast against each other.
        colour, width
            A CSS colour, and pixels.
        """
        points = np.stack(np.broadcast_arrays(x, y), axis=-1)
        if points.size:
            template = ("M%.6g,%.6g" + "L%.6g,%.6g" * (points.shape[1] - 1)) * len(points)
            path = template % tuple(points.ravel().tolist())
            self.shape("path", path=path, line={"color": colour, "width": width})

    def band(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, name: object = None, colour: str = theme.ACCENT
    ) -> None:
        """Shade between two curves, such as the ends of a confidence interval.

        Parameters
        ----------
        x, low, high
            The positions, and the band's lower and upper edge at each.
        name
            For the legend; with none, it is left out of the legend.
        colour
            As "#RRGGBB". It is drawn faded.
        """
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
        """Draw a scatter of points.

        Parameters
        ----------
        x, y
            The points.
        name
            For the legend; with none, it is left out of the legend.
        colour
            One for all, or one each.
        labels
            Shown on hover, one a point.
        marker
            Plotly's marker properties, such as `size`.
        **properties
            Passed to the Plotly trace as they are. A click carries the point's item of `customdata`.
        """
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
        """Draw bars. For categories, put them at 0, 1, 2... and name them with `x_axis(names=...)`.

        Parameters
        ----------
        x, y
            The bars' positions and heights.
        name
            For the legend; with none, it is left out of the legend.
        colour
            One for all, or one each.
        labels
            Shown on hover, one a bar.
        **properties
            Passed to the Plotly trace as they are.
        """
        self._items("bar", x, y, name, labels, {"marker": {"color": colour}, **properties})

    def _items(
        self,
        trace_type: str,
        x: ArrayLike,
        y: ArrayLike,
        name: object,
        labels: Items | None,
        style: dict[str, Any],
    ) -> None:
        hover = {} if labels is None else {"hovertext": list(map(plain, labels))}
        formats = {"xhoverformat": ".4~r", "yhoverformat": ".3~r"}
        self.trace(trace_type, name, x=np.asarray(x), y=np.asarray(y), **{**formats, **hover, **style})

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
        """Draw a heatmap. One with more rows or columns than the screen can show is averaged.

        Parameters
        ----------
        z
            The values, [row, column]. NaN is left blank.
        x, y
            The centres of the columns and of the rows; by default 0, 1, 2...
        title
            Of the colour bar.
        limits
            The values at the ends of the colour scale; by default those of the data.
        centre
            Makes the scale diverging, about this value or, with `limits`, midway between them.
        colourbar
            Whether to show one, or Plotly's properties for it.
        **properties
            Passed to the Plotly trace as they are.
        """
        values = np.asarray(z, np.float32)
        rows, columns = (
            np.arange(length) if centres is None else np.asarray(centres)
            for centres, length in zip((y, x), values.shape, strict=True)
        )
        # Of maps that are laid over one another, each is read from its own trace.
        alone = not any(trace["type"] == "heatmap" and trace["xaxis"] == self.x for trace in self.plot.traces)
        self.whole_map = (columns, rows, np.asarray(z)) if alone else None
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
        if centre is not None:
            style["zmid"] = centre
        self.axis["y"]["showgrid"] = False
        self.trace("heatmap", x=columns, y=rows, z=values, **{**style, **properties})

    def hline(self, y: float, label: str = "", colour: str = theme.NEUTRAL, dash: str = "dash") -> None:
        """Draw a horizontal line across the axes, such as chance.

        Parameters
        ----------
        y
            Its height.
        label
            Written above its right end.
        colour, dash
            A CSS colour, and Plotly's name of a style such as "solid".
        """
        line = {"color": colour, "width": 1, "dash": dash}
        self.shape("line", xref=f"{self.x} domain", x0=0, x1=1, y0=y, y1=y, line=line)
        if label:
            self.note(label, 1, y, yref=self.y, xanchor="right", yanchor="bottom", font={"size": 11})

    def vline(self, x: float, label: str = "", colour: str = theme.NEUTRAL, dash: str = "dot") -> None:
        """Draw a vertical line across the axes, such as an event.

        Parameters
        ----------
        x
            Its position.
        label
            Written above the axes, unless the labels on its left leave no room.
        colour, dash
            A CSS colour, and Plotly's name of a style such as "solid".
        """
        line = {"color": colour, "width": 1.2, "dash": dash}
        self.shape("line", yref=f"{self.y} domain", x0=x, x1=x, y0=0, y1=1, line=line)
        if label:
            self.note(label, x, 1, xref=self.x, yanchor="bottom", font={"size": 11}, name="label")

    def shade(self, x0: float, x1: float, label: str = "", colour: str = theme.NEUTRAL) -> None:
        """Tint a range of x, behind the traces.

        Parameters
        ----------
        x0, x1
            The range's ends.
        label
            Written at its lower left.
        colour
            As "#RRGGBB". It is drawn faded.
        """
        fill = {"fillcolor": theme.faded(colour, 0.13), "line": {"width": 0}, "layer": "below"}
        self.shape("rect", yref=f"{self.y} domain", x0=x0, x1=x1, y0=0, y1=1, **fill)
        if label:
            self.note(label, x0, 0, xref=self.x, yanchor="bottom", font={"size": 11})

    def shape(self, shape_type: str, **properties: Any) -> None:
        self.plot.layout["shapes"].append({"type": shape_type, "xref": self.x, "yref": self.y, **properties})

    def note(self, text: object, x: float, y: float, **properties: Any) -> None:
        """Write text on the axes.

        Parameters
        ----------
        text
            Shown as text, never as markup.
        x, y
            Fractions of the axes' width and height, unless `xref` or `yref` say otherwise.
        **properties
            Passed to the Plotly annotation as they are.
        """
        place = {"xref": f"{self.x} domain", "yref": f"{self.y} domain", "xanchor": "left", "yanchor": "top"}
        note = {"text": plain(text), "x": x, "y": y, "showarrow": False, **place, **properties}
        self.plot.layout["annotations"].append(note)


def event_name(event: str) -> str:
    return event.removesuffix("_time").replace("_", " ")
