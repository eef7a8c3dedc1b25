"""Whether one condition's rates are more dependent than every other's."""

import numpy as np
import pandas as pd

from ...features.labels import rank_within
from ...features.smoothing import Kernel, mean_rates
from ...features.windows import Windows
from ...stats.claims import Evidence, winner
from ...stats.finding import Finding
from ...stats.jackknife import lead_p, part_count, parts_of
from ...wording.columns import named
from ...work import parallel_map
from . import splines
from .components import Algorithm, demix, has_full_rank
from .curves import Curves

_FEWEST_TRIALS = 3


def most_dependent(
    curves: Curves, bins: Windows, algorithm: Algorithm, table: pd.DataFrame, obstacle: str
) -> Finding:
    """The `best` finding, from the table `dependency` and the obstacle to its test, if there is one."""
    codes, selection = np.flatnonzero(curves.usable), curves.selection
    removed, p = (table[name].to_numpy()[codes] for name in ("dependency_removed", "p_over_conditions"))
    leader, *rivals = np.argsort(-removed, kind="stable")
    against_chance, against_rivals = Evidence(p[leader], obstacle), [Evidence()] * len(rivals)
    if (fewest := int(table["trials"].to_numpy()[codes].min())) < _FEWEST_TRIALS:
        against_rivals = [Evidence(obstacle="a condition has too few trials to be compared")] * len(rivals)
    elif rivals and against_chance.passes:
        matched = _matched_dependency(curves, bins, algorithm, fewest)
        leads = matched[:, [leader]] - matched[:, rivals]
        against_rivals = list(map(Evidence, lead_p(leads[0], leads[1:])))
    first, *others = (named(selection.label, selection.classes[code]) for code in codes[[leader, *rivals]])
    return winner(
        "condition",
        first,
        against_chance,
        dict(zip(others, against_rivals, strict=True)),
        f"demixing removes up to {removed.max():z.2f} nats",
        f"demixing removes most dependency at {first}",
    )


def _matched_dependency(curves: Curves, bins: Windows, algorithm: Algorithm, trials: int) -> np.ndarray:
    """[1 + part, usable condition]: from `trials` trials of each condition, then without each part of them.

    The numbers are matched, because a mean over fewer trials is noisier, and so less dependent.
    """
    codes = curves.selection.codes
    is_evenly_spread = rank_within(codes) * trials % np.bincount(codes)[codes] < trials
    selection = curves.selection.keep_trials(is_evenly_spread & curves.usable[codes])
    parts = part_count(trials)
    groups = selection.codes * parts + parts_of(rank_within(selection.codes), selection.codes, parts)
    sizes = np.bincount(groups).reshape(-1, parts, 1, 1)
    sums = sizes * mean_rates(selection, bins, Kernel(), groups).reshape(*sizes.shape[:2], -1, len(bins))
    whole = sums.sum(axis=1, keepdims=True)
    means_hz = np.concatenate([whole / trials, (whole - sums) / (trials - sizes)], axis=1)
    smooth_hz = splines.thinned(splines.smooth(means_hz, curves.period), curves.period)

    def of_condition(sets: np.ndarray) -> list[float]:
        return [demix(each, algorithm).dependency_removed if has_full_rank(each) else 0.0 for each in sets]

    return np.array(list(parallel_map(of_condition, list(smooth_hz)))).T
