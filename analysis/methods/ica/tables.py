"""The tables of the `ica` analysis."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.folds import label_nulls
from ...features.windows import Windows
from ...stats.permutation import permutation_p
from ...text import as_text
from .components import Components
from .curves import Curves
from .separation import SHUFFLES, largest_share, separation, shuffled

_MEASURES = ("dependency_removed", "surrogate_mean", "surrogate_95", "p", "trials", "steps", "converged")
_OTHER_COLUMNS = (
    "p_over_conditions",
    "unit",
    "source",
    "start_ms",
    "stop_ms",
    "rate_hz",
    "source_hz",
    "weight",
)


def condition_tables(
    label: str, bins: Windows, curves: Curves, shared: Components, found: list[Components | None]
) -> dict[str, pd.DataFrame]:
    """The tables `dependency`, `curves` and `demixing`, for the conditions in `found`."""
    selection, done = curves.selection, len(found)
    if label in (*_MEASURES, *_OTHER_COLUMNS):
        label = f"{label}_label"
    names, units = pd.Series(selection.classes).array, selection.unit_ids
    matrices, rates_hz = _own_matrices(shared, found), curves.rates_hz[:done]
    trials = np.bincount(selection.codes)
    rows = [_measures(each, int(trials[code])) for code, each in enumerate(found)]
    dependency = pd.DataFrame(rows, columns=_MEASURES)
    dependency.insert(0, label, names[:done])
    removed, maxima = dependency["dependency_removed"].to_numpy(), surrogate_maxima(found)
    is_tested = ~np.isnan(removed) & (len(maxima) > 0) & (done == len(names))
    dependency["p_over_conditions"] = np.where(is_tested, permutation_p(removed, maxima, tolerance=0), np.nan)

    # A source's mean is arbitrary. Take it from the shared matrix: each condition's own matrix would add
    # differences between conditions that are not in the data.
    means_hz = rates_hz.mean(axis=2, keepdims=True)
    code, unit, position = np.indices(rates_hz.shape).reshape(3, -1)
    courses = {
        label: names.take(code),
        "unit": units[unit],
        "source": unit + 1,
        "start_ms": bins.start_ms[position],
        "stop_ms": bins.stop_ms[position],
        "rate_hz": rates_hz.ravel(),
        "source_hz": (matrices @ (rates_hz - means_hz) + shared.matrix @ means_hz).ravel(),
    }
    code, source, unit = np.indices(matrices.shape).reshape(3, -1)
    weights = {label: names.take(code), "source": source + 1, "unit": units[unit], "weight": matrices.ravel()}
    return {"dependency": dependency, "curves": pd.DataFrame(courses), "demixing": pd.DataFrame(weights)}


def surrogate_maxima(found: list[Components | None]) -> np.ndarray:
    """[surrogate]: the most dependency that each shift leaves to be removed, over the conditions."""
    return np.asarray(np.max([each.surrogates for each in found if each], axis=0))


def separation_table(
    curves: Curves,
    shared: Components,
    found: list[Components | None],
    window_ms: tuple[float, float],
    seed: int,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """How well each unit and source tells the conditions apart; and the facts of its test.

    It is empty unless two conditions were demixed, and there are more trials than conditions.
    """
    selection, size = curves.selection, len(shared.matrix)
    kept = curves.usable[selection.codes]
    present, codes = np.unique(selection.codes[kept], return_inverse=True)
    sources = [f"source {index + 1}" for index in range(size)]
    signals_by_kind = {
        "unit": ([f"unit {as_text(unit)}" for unit in selection.unit_ids], np.eye(size)),
        "source, one matrix": (sources, shared.matrix),
        "source, own matrix": (sources, _own_matrices(shared, found)[present]),
    }
    columns = ["kind", "signal", "explained", "shuffled_95", "p", "start_ms", "stop_ms"]
    if not 1 < len(present) < len(codes):
        return pd.DataFrame(columns=columns), {}
    trials_hz, nulls = curves.trials_hz[kept], label_nulls(selection.keep_trials(kept), SHUFFLES, seed)
    maxima = np.array([largest_share(trials_hz, each) for each in shuffled(codes, nulls)])
    rows: list[tuple[Any, ...]] = []
    for kind, (signals, matrices) in signals_by_kind.items():
        by_condition = np.broadcast_to(matrices, (len(present), size, size))
        explained, level = separation(trials_hz, codes, by_condition, nulls)
        p = nulls.p_values(explained, maxima) if matrices.ndim == 2 else np.full(size, np.nan)
        rows += [(kind, *row, *window_ms) for row in zip(signals, explained, level, p, strict=True)]
    facts = {
        "nulls": nulls.describe(),
        "obstacle": nulls.evidence(1).obstacle,
        "threshold": nulls.threshold(maxima),
    }
    return pd.DataFrame(rows, columns=columns), {f"separation_{name}": value for name, value in facts.items()}


def _own_matrices(shared: Components, found: list[Components | None]) -> np.ndarray:
    """[condition, source, unit]; NaN for a condition that was not demixed."""
    return np.array([each.matrix if each else np.full_like(shared.matrix, np.nan) for each in found])


def _measures(found: Components | None, trials: int) -> tuple[Any, ...]:
    """One condition's values of `_MEASURES`."""
    if found is None:
        return np.nan, np.nan, np.nan, np.nan, trials, 0, False
    removed, null = found.dependency_removed, found.surrogates
    mean = level_95 = p = np.nan
    if len(null):
        mean, level_95 = float(null.mean()), float(np.quantile(null, 0.95, method="higher"))
        p = float(permutation_p(removed, null, tolerance=0))
    return removed, mean, level_95, p, trials, found.steps, found.converged
