"""Polar plots, drawn on ordinary axes so that they share the theme, the cards and the exports."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ....analysis.methods.tuning.fields import StimulusRequest
from ....analysis.methods.tuning.wording import stimulus_text
from ....analysis.wording.numbers import rounded
from ...plotting import theme
from ...plotting.axes import Axes

_ANCHORS = (("left", "middle"), ("center", "bottom"), ("right", "middle"), ("center", "top"))


@dataclass(frozen=True)
class Polar:
    """One period is one turn, anticlockwise from the right. The outer ring is at `radius`."""

    axes: Axes
    request: StimulusRequest
    radius: float

    def frame(self, unit: str) -> None:
        """Draw the rings and spokes, and name the stimuli at the four quarters."""
        around, grid = np.linspace(0, 2 * np.pi, 73), theme.faded(theme.NEUTRAL, 0.4)
        rings = np.array([[0.5], [1]])
        self.axes.strokes(rings * np.cos(around), rings * np.sin(around), grid)
        self.axes.strokes([[-1, 1], [0, 0]], [[0, 0], [-1, 1]], grid)
        place = {"xref": self.axes.x, "yref": self.axes.y, "font": {"size": 11}}
        for quarter, (across, up) in enumerate(_ANCHORS):
            text, at = stimulus_text(self.request, quarter * self._period / 4, 3), 1.03 * 1j**quarter
            self.axes.note(text, at.real, at.imag, xanchor=across, yanchor=up, **place)
        self.axes.note(f"{rounded(self.radius, 2)} {unit}", 0.74, 0.72, yanchor="bottom", **place)
        self.axes.x_axis(visible=False, range=[-1.3, 1.3], scaleanchor=self.axes.y, fixedrange=True)
        self.axes.y_axis(visible=False, range=[-1.08, 1.08], fixedrange=True)

    def loop(self, stimuli: ArrayLike, values: ArrayLike, colour: str) -> None:
        x, y = self._places(stimuli, values)
        self.axes.line(np.r_[x, x[0]], np.r_[y, y[0]], None, colour, hoverinfo="skip")

    def points(self, stimuli: ArrayLike, values: ArrayLike, colour: str) -> None:
        self.axes.points(*self._places(stimuli, values), None, colour, marker={"size": 6}, hoverinfo="skip")

    @property
    def _period(self) -> float:
        return float(self.request.period or 0)

    def _places(self, stimuli: ArrayLike, values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        angles, lengths = 2 * np.pi * np.asarray(stimuli) / self._period, np.clip(values, 0, None)
        return lengths * np.cos(angles) / self.radius, lengths * np.sin(angles) / self.radius


def polar_axes(axes: Axes, request: StimulusRequest, largest: float, unit: str) -> Polar:
    polar = Polar(axes, request, float(f"{largest:.2g}") if largest > 0 else 1)
    polar.frame(unit)
    return polar
