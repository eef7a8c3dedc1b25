"""What a network does to its tuning curves when it learns to discriminate around one stimulus."""

from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import Values, param
from ...core.registry import register
from ...core.result import Result
from ...errors import InputError
from ...text import counted
from .gathering import ResponseRequest
from .gaussian import FEWEST_STIMULI, PARAMETERS, gaussian, gaussian_slope
from .network import Task, local_weights, respond
from .stimuli import Axis, from_axis, stimulus_codes, to_axis
from .tuned import FEWEST_CELLS
from .tuning import Tuning

_PENALTIES = (0.5, 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 50, 100)
# By the number of layers that learn: above the λ at which linear layers of gain 1 diverge.
_USUAL_PENALTIES = (3, 7, 15, 20, 25)
_IDEAL_STIMULI = np.linspace(-2, 2, 21).round(1)
# Peaks run past the range, so that the information is flat all over it.
_IDEAL_CELLS = np.array([(30, peak, 0.5, 3) for peak in np.linspace(-3, 3, 61)])
_MOST_CELLS, _POINTS = 120, 161
_REACH = 0.05  # of a unit's first weights, as a share of the range


def _stimuli(request: Any, context: Context) -> np.ndarray:
    if request.inputs != "fitted":
        return _IDEAL_STIMULI
    session = context.about(request.sources(context)[0]).session
    if request.label not in session.trials:
        session = context.session
    values = session.trials[request.label].to_numpy(np.float64, na_value=np.nan)
    return stimulus_codes(
        values[np.isfinite(values) & ((values > 0) | (request.axis != "octave"))], request.axis
    )[0]


@register
class Learning(ResponseRequest):
    """A network that learns to discriminate around one stimulus, fed by idealised or recorded cells."""

    analysis = "learning"
    scope = "optional"

    inputs: Literal["idealised", "fitted"] | None = param(
        None,
        "Input layer",
        "Evenly spaced Gaussian cells, or the data's fitted ones: the default if it has a numeric stimulus.",
        resets=("trained",),
    )
    trained: float | None = param(
        None,
        "Trained stimulus",
        "In the label's unit. By default the session key trained_<label>, or the middle stimulus.",
        options=lambda request, context: _stimuli(request, context).tolist(),
        slider=(),
    )
    penalty: float | None = param(
        None,
        "λ, the cost of change",
        "In units of ‖H‖², the input's squared slope at the trained stimulus. Lower values learn more.",
        ge=1e-3,
        le=1e6,
        slider=_PENALTIES,
    )
    depth: int = param(1, "Layers", "How many lie above the input.", ge=1, le=5, slider=(1, 2, 3, 4, 5))
    transfer: Literal["linear", "sigmoid"] = param(
        "linear", "Transfer", "Whether the layers are linear, or saturate."
    )
    plastic: Literal["all", "last"] = param(
        "all", "Layers that learn", "All of them, or only the last.", when={"depth": [2, 3, 4, 5]}
    )
    axis: Axis | None = param(
        None,
        "Axis",
        "Whether the cells are fitted against the label (linear) or its octaves.",
        when={"inputs": ["fitted"]},
        place="folded",
    )
    by: Values | None = param(
        None, "Split by", "Not used: all chosen cells feed one network.", place="hidden"
    )

    def resolve(self, context: Context) -> Self:
        request = self.replace(by=["none"])
        if self.inputs == "fitted":
            request = request._on_data(context)
        elif self.inputs is None and self.data is not None:
            with suppress(InputError):  # a note then says that the input is idealised
                request = request._on_data(context)
        if request.inputs != "fitted":
            request = request.replace(inputs="idealised", axis="linear")
        stimuli = _stimuli(request, context)
        learning = self.depth if self.plastic == "all" else 1
        return request.filled(trained=stimuli[len(stimuli) // 2], penalty=_USUAL_PENALTIES[learning - 1])

    def _on_data(self, context: Context) -> Self:
        request = ResponseRequest.resolve(self, context).replace(inputs="fitted")
        if len(stimuli := _stimuli(request, context)) < FEWEST_STIMULI:
            raise InputError(
                f"label: {request.label} has {counted(len(stimuli), 'value')}, and fitted cells need "
                f"{FEWEST_STIMULI}. Choose another label, or set inputs to idealised."
            )
        return request

    def compute(self, context: Context) -> Result[Self]:
        assert self.trained is not None and self.penalty is not None
        layer = self._fitted(context) if self.inputs == "fitted" else self._idealised()
        first, last = layer.facts["classes"][0], layer.facts["classes"][-1]
        if not first <= self.trained <= last:
            raise InputError(
                f"trained: {self.trained:g} is outside the range. Choose from {first:g} to {last:g}."
            )
        low, at, high = to_axis(np.array([first, self.trained, last]), self.axis)
        x = np.union1d(np.linspace(low, high, _POINTS).round(9), at.round(9))
        trained = int(np.abs(x - at).argmin())
        rates_hz, slopes_hz = gaussian(layer.cells, x), gaussian_slope(layer.cells, x)
        peak_hz, steepness = np.abs(rates_hz).max(axis=1).mean(), np.linalg.norm(slopes_hz, axis=0)
        if steepness[trained] <= 1e-6 * steepness.max():
            raise InputError(
                f"trained: no cell's rate changes at {self.trained:g}, so nothing is learnt. Move it."
            )
        # With the stimulus in units that make ‖H‖ = 1, λ means the same for any cells.
        signal, linear = (rates_hz / peak_hz, slopes_hz / steepness[trained]), self.transfer == "linear"

        weights = local_weights(layer.cells[:, 1], _REACH * (high - low), self.depth)
        fixed = self.depth - 1 if self.plastic == "last" else 0
        below = respond(weights[:fixed], *signal, linear)
        task = Task(weights[fixed:], below[0][:, trained], below[1][:, trained], linear)
        if (learnt := task.learn(self.penalty)) is None:
            raise InputError(self._why_it_diverges(task))
        change = np.concatenate([np.zeros_like(weights[:fixed]), learnt.change])
        before, after = (respond(each, *signal, linear) for each in (weights, weights + change))

        information = [((slopes * steepness[trained]) ** 2).sum(axis=0) for _, slopes in (before, after)]
        stimuli, peaks = from_axis(x, self.axis), from_axis(layer.cells[:, 1], self.axis)
        unit, point = np.indices(rates_hz.shape).reshape(2, -1)
        curves = {"unit": unit + 1, "input_peak": peaks[unit], "stimulus": stimuli[point]}
        curves |= {"before_hz": peak_hz * before[0].ravel(), "after_hz": peak_hz * after[0].ravel()}
        shares = np.linalg.norm(change, axis=(1, 2)) / np.linalg.norm(weights, axis=(1, 2))
        tables = {
            "information": pd.DataFrame(
                {"stimulus": stimuli, "before": information[0], "after": information[1]}
            ),
            "curves": pd.DataFrame(curves),
            "layers": pd.DataFrame({"layer": 1 + np.arange(self.depth), "relative_change": shares}),
        }
        notes = list(layer.notes)
        if min(before[0].min(), after[0].min()) < -0.01:
            notes.append("Some rates fall below 0 Hz, which linear units allow.")
        facts = {
            "cells": len(peaks),
            "gain": float(information[1][trained] / information[0][trained]),
            "closed_form": task.has_closed_form,
            "steps": learnt.steps,
        }
        arrays = {"weights": weights[0], "change": change, "slope_change": (after[1] - before[1])[:, trained]}
        return Result(self, tables, notes, layer.facts | facts, arrays)

    def _idealised(self) -> "_InputLayer":
        notes = ["The input layer is idealised: nothing here comes from the data."] * (self.data is not None)
        return _InputLayer(_IDEAL_CELLS, notes, {"classes": _IDEAL_STIMULI.tolist(), "simulated": True})

    def _fitted(self, context: Context) -> "_InputLayer":
        tuning = context.run(self.derive(Tuning, trained=None, second_label="none", synthetic_cells=1))
        fits, notes = tuning.table[tuning.table["tuned"]].sort_values("peak", kind="stable"), tuning.notes
        if len(fits) < FEWEST_CELLS:
            raise InputError(
                f"inputs: {len(fits)} of {counted(len(tuning.table), 'unit')} are tuned, and a network "
                f"needs {FEWEST_CELLS}. Set the window on the response, or set inputs to idealised."
            )
        if len(fits) > _MOST_CELLS:
            notes = [f"{_MOST_CELLS} of the {len(fits):,} tuned cells are used, evenly by peak.", *notes]
            fits = fits.iloc[np.linspace(0, len(fits) - 1, _MOST_CELLS).round().astype(int)]
        cells = fits.assign(peak=to_axis(fits["peak"].to_numpy(), self.axis))[list(PARAMETERS)].to_numpy()
        facts = {name: tuning.facts[name] for name in ("classes", "trials", "units")}
        return _InputLayer(cells, notes, facts)

    def _why_it_diverges(self, task: Task) -> str:
        start = f"Learning diverges at λ = {self.penalty:g}: information grows faster than its cost"
        if task.has_closed_form:
            least = task.slopes @ task.slopes
            return f"{start}, so the weights grow without end. Raise λ (penalty) above ‖H‖² = {least:.3g}."
        higher = [stop for stop in _PENALTIES if stop > float(self.penalty or 0)]
        index = bisect_left(higher, True, key=lambda stop: task.learn(stop) is not None)
        mend = f" to {higher[index]:g} or more" if index < len(higher) else ""
        return (
            f"{start}, and the descent settles in no minimum. "
            f"Raise λ (penalty){mend}{', or use fewer layers' * (len(task.weights) > 1)}."
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        fitted = self.inputs == "fitted"
        how = "in closed form" if facts["closed_form"] else "by gradient descent from ΔW = 0"
        return (
            f"{super().methods_text(facts) if fitted else ''} The Gaussian tuning curves of {facts['cells']} "
            f"{self.inputs} cells fed {counted(self.depth, self.transfer + ' layer')} of as many units. "
            f"The weights of {'every' if self.plastic == 'all' else 'the last'} layer were changed {how} to "
            f"minimise E = −½σ²I + ½λ‖ΔW‖² at the stimulus {self.trained:g}, with λ = {self.penalty:g} times "
            "the input's squared slope there."
        ).lstrip()


@dataclass(frozen=True, eq=False)
class _InputLayer:
    cells: np.ndarray  # [cell, 4] on the stimulus axis, in order of peak
    notes: list[str]
    facts: dict[str, Any]
