"""Whether one unit, or one window of a joint map, scores higher than the others."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...stats.claims import Evidence, winner
from ...stats.finding import Finding
from ...stats.jackknife import lead_p, part_count
from ...stats.permutation import ALPHA
from ...wording.columns import noun, span_text
from ...wording.units import unit_text
from .cohort import Cohort
from .findings import leading_row


def best_unit(
    label: object, units: pd.DataFrame, facts: Mapping[str, Any], cohorts: list[Cohort], order: np.ndarray
) -> Finding:
    """The leader's rivals are the runner-up and the units that pass alone.

    `order` gives each row of `units` its number through the cohorts.
    """
    leader, peaks = leading_row(units), units["peak"].to_numpy()
    others = [row for row in np.argsort(-peaks, kind="stable") if row != leader]
    passes = units["p"].to_numpy() <= ALPHA
    rivals = others[:1] + [row for row in others[1:] if passes[row]]
    against_chance, p = Evidence(units["p_over_units"].iloc[leader], facts["obstacle"]), np.ones(len(rivals))
    if rivals and against_chance.passes:
        left_out = _jackknifed_peaks(cohorts, order[[leader, *rivals]])
        p = lead_p(peaks[leader] - peaks[rivals], left_out[:, :1] - left_out[:, 1:])
    names = [unit_text(unit) for unit in units["unit"].iloc[[leader, *rivals]].tolist()]
    observed = f"peaks of {peaks.min():.2f} to {peaks.max():.2f}" if rivals else f"peak {peaks[0]:.2f}"
    against_rivals = dict(zip(names[1:], map(Evidence, p), strict=True))
    return winner(
        "unit", names[0], against_chance, against_rivals, observed, f"{names[0]} tells {noun(label)} best"
    )


def _jackknifed_peaks(cohorts: list[Cohort], units: np.ndarray) -> np.ndarray:
    """[part, unit], for `units` numbered through the cohorts."""
    sizes = [len(cohort.selection.units) for cohort in cohorts]
    wanted = np.split(np.isin(np.arange(sum(sizes)), units), np.cumsum(sizes)[:-1])
    used = [(cohort, own) for cohort, own in zip(cohorts, wanted, strict=True) if own.any()]
    parts = part_count(min(np.bincount(cohort.labels).min() for cohort, _ in used))
    peaks = np.hstack([cohort.jackknife(own, parts).max(axis=2) for cohort, own in used])
    return peaks[:, np.searchsorted(np.sort(units), units)]


def best_window(windows: pd.DataFrame, against_chance: Evidence, cohort: Cohort) -> Finding:
    """From the table of the cohort's joint map, and the evidence that its peak beats chance."""
    scores = windows["score"].to_numpy()
    ranked, p = np.argsort(-scores, kind="stable"), np.ones(len(scores) - 1)
    if len(p) and against_chance.passes:
        parts = part_count(np.bincount(cohort.labels).min())
        left_out = cohort.jackknife(np.ones(cohort.counts.units, bool), parts, together=True)[:, ranked]
        p = lead_p(scores[ranked[0]] - scores[ranked[1:]], left_out[:, :1] - left_out[:, 1:])
    leader, *rivals = (span_text(*edges) for edges in windows[["start_ms", "stop_ms"]].to_numpy()[ranked])
    against_rivals = dict(zip(rivals, map(Evidence, p), strict=True))
    return winner("window", leader, against_chance, against_rivals, f"scores of up to {scores.max():.2f}")
