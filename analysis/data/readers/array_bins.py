"""When the bins of a variable of counts are."""

from math import prod

import numpy as np

from ...errors import InputError
from ...text import counted
from ..building.counts import Counts, checked_counts
from ..building.trials import checked_trials
from ..description import Description, state
from ..table import Table
from .array_activity import in_unit, spikes_per_second
from .array_files import ArrayFiles


def bin_edges_s(files: ArrayFiles, bin_count: int, description: Description) -> np.ndarray:
    stated = description.variables
    if not stated.bin_times:
        if stated.bin_ms is None or stated.start_ms is None:
            raise InputError(
                f"{files.name} does not say when the bins of {stated.counts} are. Give their width and the "
                "first one's start, or the variable of their times. "
                + state('bin_ms and start_ms, or bin_times = "<its name>"', "variables")
            )
        return (stated.start_ms + stated.bin_ms * np.arange(bin_count + 1)) / 1000
    variable, per_second = (
        files.one(stated.bin_times),
        spikes_per_second(files, stated.bin_times, description),
    )
    if variable.is_text or prod(variable.shape) - bin_count not in (0, 1) or len(variable.shape) > 1:
        raise InputError(
            f"{files.name}: {variable.name} holds {variable.summary}, and {stated.counts} has "
            f"{counted(bin_count, 'bin')}. Check both, and the order of the axes. "
            + state("bin_times and axes", "variables")
        )
    times_s = in_unit(variable.dense(), per_second).ravel() / per_second
    if len(times_s) > bin_count:
        return times_s
    if stated.bin_marks is None:
        raise InputError(
            f"{files.name}: {variable.name} has one time a bin, which may be its start, centre or end. "
            + state('bin_marks = "start", "centre" or "end"', "variables")
        )
    steps_s = np.diff(times_s)
    if not len(steps_s) or not np.allclose(steps_s, steps_s.mean(), rtol=1e-3, atol=0):
        raise InputError(
            f"{files.name}: {variable.name} does not show one width for all bins. Name a variable of their "
            "edges, or give their width. " + state("bin_times, or bin_ms and start_ms", "variables")
        )
    before = {"start": 0, "centre": 0.5, "end": 1}[stated.bin_marks]
    return np.asarray(times_s[0] + steps_s.mean() * (np.arange(bin_count + 1) - before))


def after_onset(binned: Counts, trials: Table, description: Description) -> tuple[Counts, list[str]]:
    """With edges that count from the onset, and notes. Bins from each trial's time 0 are moved."""
    checked_counts(binned, trials)
    onsets_s, edges_s = checked_trials(trials, description).frame["onset"].to_numpy(), binned.edges_s
    first_s, last_s, zero = np.nanmin(onsets_s), np.nanmax(onsets_s), description.variables.bins_from
    are_among_the_bins = edges_s[0] <= first_s and last_s <= edges_s[-1]
    if zero == "onset" or first_s == last_s == 0 or not (zero or are_among_the_bins):
        return binned, []
    if zero is None:
        raise InputError(
            f"{binned.name}: the onsets ({first_s:g} to {last_s:g} s) lie among the bins, whose times may "
            "count from the onset or from each trial's time 0. "
            + state('bins_from = "onset" or "trial"', "variables")
        )
    if first_s == last_s:
        return Counts(binned.counts, edges_s - first_s, binned.name), []
    width_s = np.diff(edges_s).mean()
    if not (are_among_the_bins and np.allclose(np.diff(edges_s), width_s)):
        raise InputError(
            f"{binned.name}: only bins of one width that hold the onsets can be moved to them. "
            + state('bins_from = "onset", if they count from it', "variables")
        )
    places = np.nan_to_num((onsets_s - edges_s[0]) / width_s, nan=(first_s - edges_s[0]) / width_s)
    steps, bin_count = np.rint(places).astype(int), len(edges_s) - 1
    counts = np.full((*binned.counts.shape[:2], bin_count + np.ptp(steps)), np.nan, np.float32)
    for trial, start in enumerate(steps.max() - steps):
        counts[trial, :, start : start + bin_count] = binned.counts[trial]
    note = f"Onsets are rounded to the nearest edge of the {1000 * width_s:g} ms bins."
    moved = Counts(counts, width_s * (np.arange(counts.shape[2] + 1) - steps.max()), binned.name)
    return moved, [] if np.allclose(places, steps, atol=1e-3) else [note]
