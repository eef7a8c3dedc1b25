"""Linear Fisher information between neighbouring stimuli, from sets of units that were recorded together."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted, listing
from ...work import advance
from .fisher import bootstrap_weights, linear_fisher, redraw_linear_fisher, with_interval
from .responses import Responses, SessionRates

_MOST_UNITS = 20  # in a set, by default
_FEWEST_SETS = 10  # with fewer, their spread understates the trial noise, so that is redrawn too
_COLUMNS = ["group", "stimulus", "first", "second", "information", "low", "high", "naive", "units", "sets"]


@dataclass(frozen=True, eq=False)
class _SessionUnits:
    """One group's units in one session. Untuned ones stay, as choosing by these trials would add a bias."""

    session: SessionRates
    columns: np.ndarray


def linear_fisher_table(
    responses: Responses, size: int | None, rng: np.random.Generator
) -> tuple[pd.DataFrame, list[str]]:
    """Measure each group's linear Fisher information between neighbouring stimuli.

    Parameters
    ----------
    responses : Responses
        From `gather_responses`.
    size : int or None
        The units in a set. None takes half the trials of a stimulus, within what sessions have, up to 20.
    rng : Generator
        Deals the units into sets, and resamples them.

    Returns
    -------
    table : DataFrame
        A row for each group and pair of stimuli: the mean over sets, with its 95% interval.
    notes : list of str
        On the pairs and groups that have too few trials or units.
    """
    names, trials = responses.units["group"].to_numpy(), responses.trials
    found: dict[str, list[_SessionUnits]] = defaultdict(list)
    for session in responses.sessions:
        for group in dict.fromkeys(names[session.units]):
            found[group].append(_SessionUnits(session, np.flatnonzero(names[session.units] == group)))
    typical = min(int(np.median([len(each.columns) for each in own])) for own in found.values())
    # The estimate's variance grows fast as the units approach the trials in number.
    units = size or max(1, min(typical, int(np.median(trials[trials > 0])) // 2, _MOST_UNITS))

    rows, refusals = [], list[str]()
    for index, (group, own) in enumerate(found.items()):
        advance(index / len(found))
        rows += [(group, *row) for row in sorted(_group_rows(responses, own, units, refusals, rng))]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    if table.empty and size is not None:
        too_many = f"linear_units: no session has {counted(size, 'unit')} of one group. Lower it."
        raise InputError(refusals[0] if refusals else too_many)
    notes = []
    if refusals:
        notes.append(
            f"Linear Fisher information of {counted(units, 'unit')} is refused where two neighbouring "
            f"stimuli have no more than {units + 3} trials together."
        )
    if small := [
        f"'{name}'" for name, own in found.items() if all(len(each.columns) < units for each in own)
    ]:
        notes.append(f"No session has {units} units of {listing(small)} for linear Fisher information.")
    return table, notes


def _group_rows(
    responses: Responses,
    together: list[_SessionUnits],
    units: int,
    refusals: list[str],
    rng: np.random.Generator,
) -> list[tuple[float, ...]]:
    """Each session's units are dealt at random into sets that share none, and the sets are averaged."""
    sets, sessions = [], []
    for index, each in enumerate(together):
        dealt = rng.permutation(each.columns)[: len(each.columns) // units * units].reshape(-1, units)
        sets += [_by_stimulus(each.session, columns) for columns in dealt]
        sessions += [index] * len(dealt)
    pairs: dict[tuple[int, int], list[tuple[int, float, float]]] = defaultdict(list)
    for index, rates in enumerate(sets):
        for first, second in _neighbours(responses, rates):
            step = _step(responses, first, second)
            try:
                estimate = linear_fisher(rates[first], rates[second], step)
            except InputError as refusal:
                refusals.append(str(refusal))
            else:
                pairs[first, second].append((index, *estimate))

    rows, weights_of = [], dict[tuple[int, ...], np.ndarray]()
    for (first, second), estimates in pairs.items():
        members, naive, corrected = zip(*estimates, strict=True)
        if members not in weights_of:
            weights_of[members] = bootstrap_weights(np.array(sessions)[list(members)], rng)
        step, mean = _step(responses, first, second), float(np.mean(corrected))
        resampled = weights_of[members] @ corrected
        if len(members) < _FEWEST_SETS:
            sizes = [(len(sets[index][first]), len(sets[index][second])) for index in members]
            errors = [redraw_linear_fisher(mean, *own, units, step, rng) for own in sizes]
            resampled[1:] -= np.mean(errors, axis=0)
        middle = float(responses.scale.values(responses.positions[first] + step / 2))
        stimuli = responses.stimuli[[first, second]]
        rows.append((middle, *stimuli, *with_interval(resampled), np.mean(naive), units, len(members)))
    return rows


def _neighbours(responses: Responses, codes: Container[int]) -> Iterator[tuple[int, int]]:
    """Each of these stimuli with the next along the axis. On a circle, the last is paired with the first."""
    ordered = [code for code in responses.along_axis.tolist() if code in codes]
    return pairwise(ordered + ordered[:1] if responses.scale.period and len(ordered) > 2 else ordered)


def _step(responses: Responses, first: int, second: int) -> float:
    step, period = responses.positions[second] - responses.positions[first], responses.scale.period
    return float(step % period if period else step)


def _by_stimulus(session: SessionRates, columns: np.ndarray) -> dict[int, np.ndarray]:
    """Rates [trial, unit] for each stimulus, on the trials in which all these units were observed."""
    rates_hz = session.rates_hz[:, columns]
    codes = np.where(np.isnan(rates_hz).any(axis=1), -1, session.codes)
    return {int(code): rates_hz[codes == code] for code in np.unique(codes[codes >= 0])}
