"""A variable of spike times or counts, with its axes as the user named them."""

from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted
from ..description import Description, Variables, state
from ..table import as_float64
from .array_files import ArrayFiles
from .variables import Variable, shape_text

_ORDER = ("condition", "trial", "unit", "bin", "spike")
_TIME_UNITS = 'spike_times = "s", "ms", "us" or "samples"'


@dataclass(frozen=True, eq=False)
class Activity:
    """Either `spikes`, whose `trial` and `unit` are positions, or `counts[trial, unit, bin]`."""

    conditions: tuple[int, ...]  # the lengths of the condition axes, within which the trials repeat
    trial_count: int | None  # None if it has no axis of trials
    unit_count: int | None  # None if every spike names its unit
    spikes: pd.DataFrame | None = None
    counts: np.ndarray | None = None
    lacks_unit_axis: bool = False  # though one was stated, as where a file of many has a single unit


def in_unit(values: np.ndarray, per_second: float) -> np.ndarray:
    """Times as float64. Durations know their own unit, and take on the stated one."""
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s") * per_second)
    return as_float64(pd.Series(values.ravel())).reshape(values.shape)


def spikes_per_second(files: ArrayFiles, name: str, description: Description) -> float:
    if description.reading.spike_times is None:
        raise InputError(
            f"{files.name} does not say in what unit the times of {name} are. {state(_TIME_UNITS)}"
        )
    return description.reading.per_second(description.reading.spike_times)


def read_activity(files: ArrayFiles, variable: Variable, description: Description) -> Activity:
    stated = description.variables
    if variable.is_text:
        raise InputError(f"{files.name}: {variable.name} holds text. Name a variable of numbers.")
    in_cells = bool(stated.spikes) and "spike" not in stated.axes
    axes, shape = _fitted_axes(files, variable, stated, in_cells)
    order = sorted(range(len(axes)), key=lambda at: _ORDER.index(axes[at]))
    sizes = dict(zip(axes, shape, strict=True))
    conditions = tuple(size for axis, size in zip(axes, shape, strict=True) if axis == "condition")
    trial_count = prod(conditions) * sizes.get("trial", 1) if conditions or "trial" in axes else None
    grid = (trial_count or 1, sizes.get("unit", 1))
    lacks_unit_axis = len(axes) < len(stated.axes)
    if stated.counts:
        counts = variable.dense().reshape(shape).transpose(order).reshape(*grid, -1)
        return Activity(conditions, trial_count, grid[1], None, counts, lacks_unit_axis)
    per_second = spikes_per_second(files, variable.name, description)
    if in_cells:
        trains = _entries_in_order(variable, shape, order)
        lengths = np.array([0 if train is None else train.size for train in trains])
        times = _joined([train.ravel() for train in trains if train is not None], per_second)
    else:
        times = in_unit(variable.dense(), per_second).reshape(shape).transpose(order).ravel()
        lengths = np.full(prod(grid), sizes["spike"])
    trial, unit = np.divmod(np.repeat(np.arange(prod(grid), dtype=np.int32), lengths), grid[1])
    spikes = pd.DataFrame({"trial": trial, "unit": unit, "time": times})
    if not (stated.spike_units or stated.spike_trials):
        _check_not_counts(files, variable, spikes)
    for column, name in (("unit", stated.spike_units), ("trial", stated.spike_trials)):
        if name:
            spikes[column] = _for_each_spike(files, name, variable, shape, order, in_cells)
    unit_count = None if stated.spike_units else grid[1]
    return Activity(conditions, trial_count, unit_count, spikes[~np.isnan(times)], None, lacks_unit_axis)


def _entries_in_order(
    variable: Variable, shape: tuple[int, ...], order: list[int]
) -> list[np.ndarray | None]:
    places = np.arange(prod(shape)).reshape(shape).transpose(order).ravel()
    return [variable.entries[place] for place in places.tolist()]


def _joined(trains: list[np.ndarray], per_second: float) -> np.ndarray:
    if len({train.dtype for train in trains}) == 1:
        return in_unit(np.concatenate(trains), per_second)
    return np.concatenate([np.empty(0), *(in_unit(train, per_second) for train in trains)])


def _check_not_counts(files: ArrayFiles, variable: Variable, spikes: pd.DataFrame) -> None:
    """A raster, or padding with 0, would put a burst of spikes at time 0."""
    if (spikes[spikes["time"] == 0].value_counts(["trial", "unit"]) > 2).any():
        raise InputError(
            f"{files.name}: {variable.name} has the time 0 again and again in one train. If that is padding, "
            "pad with NaN. If it holds numbers of spikes, say so. " + state("counts", "variables")
        )


def _for_each_spike(
    files: ArrayFiles, name: str, times: Variable, shape: tuple[int, ...], order: list[int], in_cells: bool
) -> np.ndarray:
    """A variable that is laid out as the spike times are, in the order of their rows."""
    ids = files.one(name)
    sizes = [[0 if entry is None else entry.size for entry in one.entries] for one in (ids, times)]
    if ids.shape != times.shape or (in_cells and sizes[0] != sizes[1]):
        raise InputError(
            f"{files.name}: {name} holds {ids.summary}, and {times.name} holds {times.summary}. Name a "
            "variable with one value for each spike."
        )
    if not in_cells:
        return ids.dense().reshape(shape).transpose(order).ravel()
    entries = _entries_in_order(ids, shape, order)
    return np.concatenate([entry.ravel() for entry in entries if entry is not None] or [np.empty(0)])


def _fitted_axes(
    files: ArrayFiles, variable: Variable, stated: Variables, in_cells: bool
) -> tuple[list[str], tuple[int, ...]]:
    """The stated axes, and their lengths."""
    axes: list[str] = list(stated.axes)
    allowed = [axis for axis in _ORDER if axis != ("spike" if stated.counts else "bin")]
    shape = variable.outer if in_cells else variable.shape
    is_plain_matrix = in_cells and len(variable.inner) > 1
    if len(axes) == len(variable.saved_shape) and prod(variable.saved_shape) == prod(shape):
        shape = variable.saved_shape
    elif len(axes) == len(shape) + 1 and "unit" in axes and not variable.entry_names:
        axes.remove("unit")
    single = [axis for axis in axes if axis != "condition"]
    if is_plain_matrix or len(axes) != len(shape) or len(set(single)) < len(single) or set(axes) - {*allowed}:
        lengths = variable.shape if is_plain_matrix else shape
        raise InputError(
            f"{files.name}: {variable.name} holds {variable.summary}. Say what runs along each of its "
            f"{counted(len(lengths), 'axis', 'axes')} ({shape_text(lengths)}), in that order; only condition "
            "can come twice. " + state(f"axes = [...], from {', '.join(map(repr, allowed))}", "variables")
        )
    may_differ = {"bin", "spike", *(["trial"] if "condition" in axes else [])}
    if not in_cells and shape == variable.shape:
        for axis in (axes[at] for at in variable.uneven_axes if axes[at] not in may_differ):
            raise InputError(
                f"{files.name}: {variable.name} holds {variable.summary}, so its cells differ in their "
                f"number of {axis}s. Check the order of its axes. " + state("axes", "variables")
            )
    return axes, shape
