"""What a network does to its tuning curves when it learns to discriminate around one stimulus."""

from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import chosen_sources
from ...errors import InputError
from ...text import counted
from .curves import curve_rates, curve_slopes, parameter_names
from .defaults import idle_stimulus_fields, resolve_stimulus
from .fields import StimulusRequest
from .gathering import describe_responses
from .gaussian import FEWEST_STIMULI
from .learning_findings import learning_findings
from .network import Task, local_weights, respond
from .population import FEWEST_CELLS, describe_fits, describe_tuned
from .stimuli import Axis, Scale, from_axis, stimulus_codes, to_axis
from .tuning import Tuning
from .wording import stimulus_text

AnyLearning = TypeVar("AnyLearning", bound="Learning")
_PENALTIES = (0.5, 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 50, 100)
# The default λ for 1 to 5 layers that learn. Each is above the λ at which linear layers of gain 1 diverge.
_USUAL_PENALTIES = (3, 7, 15, 20, 25)
_IDEAL_STIMULI = np.linspace(-2, 2, 21).round(1)
# Peaks run past the range, so that the information is flat all over it.
_IDEAL_CELLS = np.array([(30, peak, 0.5, 3) for peak in np.linspace(-3, 3, 61)])
_MOST_CELLS, _POINTS = 120, 161
_REACH = 0.05  # how far a unit's initial weights reach, as a share of the stimulus range


def _stimuli(request: Any, context: Context) -> np.ndarray:
    """The stimuli that the network can be trained at."""
    if request.inputs != "fitted":
        return _IDEAL_STIMULI
    session = context.about(chosen_sources(request, context)[0]).session
    if request.label not in session.trials:
        session = context.session
    values = session.trials[request.label].to_numpy(np.float64, na_value=np.nan)
    values = values[np.isfinite(values) & ((values > 0) | (request.axis != "octave"))]
    return stimulus_codes(values, Scale.of(values, request.axis, request.period))[0]


@register
class Learning(StimulusRequest):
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

    @property
    def stimulus_name(self) -> str:
        return str(self.label) if self.inputs == "fitted" else "stimulus"

    def idle_fields(self, context: Context) -> set[str]:
        if self.inputs == "fitted":
            return idle_stimulus_fields(self, context)
        return set(StimulusRequest.model_fields) - {"data", "trained"}

    def resolve(self, context: Context) -> Self:
        request = self
        if self.inputs == "fitted":
            request = _resolve_fitted(self, context)
        elif self.inputs is None and self.data is not None:
            with suppress(InputError):  # a note then says that the input is idealised
                request = _resolve_fitted(self, context)
        if request.inputs != "fitted":
            request = request.replace(inputs="idealised", axis="linear", period=0)
        stimuli = _stimuli(request, context)
        plastic_layers = self.depth if self.plastic == "all" else 1
        return request.filled(
            trained=stimuli[len(stimuli) // 2], penalty=_USUAL_PENALTIES[plastic_layers - 1]
        )

    def compute(self, context: Context) -> Result[Self]:
        layer = _fitted_layer(self, context) if self.inputs == "fitted" else _idealised_layer(self)
        return _train(self, layer)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        how = "in closed form" if facts["closed_form"] else "by gradient descent from ΔW = 0"
        opening = ""
        if self.inputs == "fitted":
            fits = f"{describe_fits(self, facts)} {describe_tuned(self, facts['min_r2'], facts)}"
            opening = f"{describe_responses(self, facts)} {fits} "
        return (
            f"{opening}The {'von Mises' if self.period else 'Gaussian'} tuning curves of {facts['cells']} "
            f"{self.inputs} cells fed {counted(self.depth, self.transfer + ' layer')} of as many units. "
            f"The weights of {'every' if self.plastic == 'all' else 'the last'} layer were changed {how} to "
            f"minimise E = −½σ²I + ½λ‖ΔW‖² at the stimulus {stimulus_text(self, self.trained or 0)}, "
            f"with λ = {self.penalty:g} times the input's squared slope there."
        )


@dataclass(frozen=True, eq=False)
class _InputLayer:
    cells: np.ndarray  # [cell, parameter] on the stimulus axis, in order of peak
    notes: list[str]
    facts: dict[str, Any]


def _resolve_fitted(request: AnyLearning, context: Context) -> AnyLearning:
    request = resolve_stimulus(request, context).replace(inputs="fitted")
    if len(stimuli := _stimuli(request, context)) < FEWEST_STIMULI:
        raise InputError(
            f"label: {request.label} has {counted(len(stimuli), 'value')}, and fitted cells need "
            f"{FEWEST_STIMULI}. Choose another label, or set inputs to idealised."
        )
    return request


def _idealised_layer(request: Learning) -> _InputLayer:
    notes = []
    if request.data is not None:
        notes.append("The input layer is idealised: nothing here comes from the data.")
    return _InputLayer(_IDEAL_CELLS, notes, {"classes": _IDEAL_STIMULI.tolist(), "simulated": True})


def _fitted_layer(request: Learning, context: Context) -> _InputLayer:
    tuning = context.run(
        request.recast(Tuning, by=["none"], trained=None, second_label="none", synthetic_cells=1)
    )
    fits, notes = tuning.table[tuning.table["tuned"]].sort_values("peak", kind="stable"), tuning.notes
    if len(fits) < FEWEST_CELLS:
        raise InputError(
            f"inputs: {len(fits)} of {counted(len(tuning.table), 'unit')} are tuned, and a network "
            f"needs {FEWEST_CELLS}. Set the window on the response, or set inputs to idealised."
        )
    if len(fits) > _MOST_CELLS:
        notes = [f"{_MOST_CELLS} of the {len(fits):,} tuned cells are used, evenly by peak.", *notes]
        fits = fits.iloc[np.linspace(0, len(fits) - 1, _MOST_CELLS).round().astype(int)]
    fits = fits.assign(peak=to_axis(fits["peak"].to_numpy(), request.axis))
    shared = ("classes", "subjects", "sessions", "trials", "units", "tuned", "nulls", "derived", "left_out")
    facts = {name: tuning.facts[name] for name in shared} | {"min_r2": tuning.request.min_r2}
    return _InputLayer(fits[list(parameter_names(request.period or 0))].to_numpy(), notes, facts)


def _positions(request: Learning, stimuli: list[float]) -> tuple[np.ndarray, int]:
    """Points over the tested range or once round the circle, and the index of the trained one."""
    assert request.trained is not None
    first, last, trained = stimuli[0], stimuli[-1], request.trained
    if request.period:
        last, trained = first + request.period, first + (trained - first) % request.period
    if not first <= trained <= last:
        raise InputError(f"trained: {trained:g} is outside the range. Choose from {first:g} to {last:g}.")
    low, at, high = to_axis(np.array([first, trained, last]), request.axis)
    x = np.union1d(np.linspace(low, high, _POINTS).round(9), at.round(9))
    return x, int(np.abs(x - at).argmin())


def _train(request: AnyLearning, layer: _InputLayer) -> Result[AnyLearning]:
    """Train the network, and tabulate its curves and information before and after."""
    assert request.trained is not None and request.penalty is not None
    period = request.period or 0
    x, trained = _positions(request, layer.facts["classes"])
    rates_hz, slopes_hz = curve_rates(layer.cells, x, period), curve_slopes(layer.cells, x, period)
    peak_hz, steepness = np.abs(rates_hz).max(axis=1).mean(), np.linalg.norm(slopes_hz, axis=0)
    if steepness[trained] <= 1e-6 * steepness.max():
        raise InputError(
            f"trained: no cell's rate changes at {request.trained:g}, so nothing is learnt. Move it."
        )
    # Scale the slopes to ‖H‖ = 1 at the trained stimulus, so that λ means the same for any cells.
    signal, linear = (rates_hz / peak_hz, slopes_hz / steepness[trained]), request.transfer == "linear"

    weights = local_weights(layer.cells[:, 1], _REACH * (period or np.ptp(x)), request.depth, period)
    fixed = request.depth - 1 if request.plastic == "last" else 0
    below = respond(weights[:fixed], *signal, linear)
    task = Task(weights[fixed:], below[0][:, trained], below[1][:, trained], linear)
    if (learnt := task.learn(request.penalty)) is None:
        raise InputError(_divergence_message(task, request.penalty))
    change = np.concatenate([np.zeros_like(weights[:fixed]), learnt.change])
    before, after = (respond(each, *signal, linear) for each in (weights, weights + change))

    information = [((slopes * steepness[trained]) ** 2).sum(axis=0) for _, slopes in (before, after)]
    stimuli, peaks = from_axis(x, request.axis), from_axis(layer.cells[:, 1], request.axis)
    unit, point = np.indices(rates_hz.shape).reshape(2, -1)
    curves = {"unit": unit + 1, "input_peak": peaks[unit], "stimulus": stimuli[point]}
    curves |= {"before_hz": peak_hz * before[0].ravel(), "after_hz": peak_hz * after[0].ravel()}
    shares = np.linalg.norm(change, axis=(1, 2)) / np.linalg.norm(weights, axis=(1, 2))
    tables = {
        "information": pd.DataFrame({"stimulus": stimuli, "before": information[0], "after": information[1]}),
        "curves": pd.DataFrame(curves),
        "layers": pd.DataFrame({"layer": 1 + np.arange(request.depth), "relative_change": shares}),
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
    most_changed = peaks[np.abs(arrays["slope_change"]).argmax()]
    findings = learning_findings(request, request.inputs == "fitted", facts["gain"], most_changed, shares)
    return Result(request, tables, notes, layer.facts | facts, arrays, findings)


def _divergence_message(task: Task, penalty: float) -> str:
    """Why learning fails, and a λ at which it works."""
    start = f"Learning diverges at λ = {penalty:g}: information grows faster than its cost"
    if task.has_closed_form:
        least = task.slopes @ task.slopes
        return f"{start}, so the weights grow without end. Raise λ (penalty) above ‖H‖² = {least:.3g}."
    higher = [stop for stop in _PENALTIES if stop > penalty]
    index = bisect_left(higher, True, key=lambda stop: task.learn(stop) is not None)
    mend = "Raise λ (penalty)"
    if index < len(higher):
        mend += f" to {higher[index]:g} or more"
    if len(task.weights) > 1:
        mend += ", or use fewer layers"
    return f"{start}, and the descent settles in no minimum. {mend}."
