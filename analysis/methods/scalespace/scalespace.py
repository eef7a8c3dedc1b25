"""Each unit's scale-space map, its significance and its latencies, and the population's map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.folds import check_classes
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.trials import select_trials
from ...decoding.metrics import METRICS
from ...errors import InputError
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.permutation import ALPHA
from ...work import stage
from .cohort import Cohort, split_into_cohorts
from .fields import CRITERION, LatencyFields, MapRequest, describe_map, resolve_map
from .grid import map_windows, unused_length_notes, window_table
from .summaries import latencies_ms, signature


@register
class ScaleSpace(LatencyFields, MapRequest):
    """How well each unit's spike count tells the classes apart, by end time and window length."""

    analysis = "scalespace"

    end_ms: float | None = param(
        None,
        "Window's end",
        "Where the opened window ends; the peak by default.",
        place="hidden",
        display=True,
    )
    length_ms: float | None = param(
        None, "Window's length", "The opened window's length.", gt=0, place="hidden", display=True
    )
    gallery_page: int = param(
        1, "Gallery page", "Which page of units is shown.", ge=1, le=100_000, place="hidden", display=True
    )

    def resolve(self, context: Context) -> Self:
        return resolve_map(self, context.session)

    def compute(self, context: Context) -> Result[Any]:
        if self.criterion == CRITERION:
            return _compute_maps(self, context)
        # The criterion does not change the maps, so every criterion shares one run of the permutations.
        usual = self.replace(criterion=CRITERION)
        context.publish(lambda: _with_latencies(self, context.run(usual.replace(permutations=0))))
        return _with_latencies(self, context.run(usual))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = describe_map(self, facts)
        if facts["nulls"]:
            text += (
                " For units significant at 0.05, the earliest time and the smallest window are the first end "
                f"time and the shortest length at which any window reached {self.criterion:.0%} of the map's "
                "peak above chance."
            )
        return text


def _compute_maps(request: ScaleSpace, context: Context) -> Result[ScaleSpace]:
    selection = select_trials(request, context.session)
    check_classes(selection)
    windows = map_windows(request, selection)
    cohorts, cohort_notes = split_into_cohorts(request, selection, windows)
    rows = np.concatenate([cohort.selection.units for cohort in cohorts])
    order = np.argsort(
        pd.Index(selection.units).get_indexer(rows)
    )  # from the cohorts' order to the asked one
    ids = pd.array(selection.session.units["unit"]).take(rows[order])
    with stage("Computing the maps", 0, 0.1):
        maps = [cohort.scores() for cohort in cohorts]
        scores = np.vstack(maps)[order]
        population, population_notes = _population_map(request, selection, cohorts, windows)
    fits = np.concatenate([cohort.fits() for cohort in cohorts])[order]
    largest = max(cohorts, key=lambda cohort: len(cohort.selection.units))
    facts = {
        **selection.facts(),
        "units": len(ids),
        "chance": METRICS[request.metric].chance(len(selection.classes)),
        "folds": largest.folds.describe(),
        "nulls": largest.nulls.describe(),
    }
    notes = [*selection.notes, *unused_length_notes(request, windows), *cohort_notes, *population_notes]
    grid = window_table(windows)

    def result(p: np.ndarray, thresholds: np.ndarray) -> Result[ScaleSpace]:
        tables = {
            "maps": _maps_table(ids, grid, scores, p),
            "latencies": _peaks_table(ids, grid, scores, p).assign(threshold=thresholds, fit=fits),
            "population": grid.assign(score=population),
        }
        return _with_latencies(request, Result(request, tables, notes, facts))

    untested = np.full(scores.shape, np.nan), np.full(len(ids), np.nan)
    if not any(len(cohort.nulls) for cohort in cohorts):
        return result(*untested)
    context.publish(lambda: result(*untested))
    tests: list[tuple[np.ndarray, float | None]] = []
    for cohort, own in zip(cohorts, maps, strict=True):
        first, last = 0.1 + 0.9 * np.array([len(tests), len(tests) + len(own)]) / len(ids)
        with stage("Testing each unit's map", first, last):
            tests.extend(cohort.tests(own))
    p, thresholds = zip(*tests, strict=True)
    return result(np.array(p)[order], np.array(thresholds, np.float64)[order])


def _maps_table(ids: Any, grid: pd.DataFrame, scores: np.ndarray, p: np.ndarray) -> pd.DataFrame:
    """One row for each unit and window, from `scores` and `p` [unit, window]."""
    windows = {name: np.tile(column, len(ids)) for name, column in grid.items()}
    columns = {"unit": ids.repeat(len(grid)), **windows, "score": scores.ravel(), "p": p.ravel()}
    return pd.DataFrame(columns, copy=False)


def _peaks_table(ids: Any, grid: pd.DataFrame, scores: np.ndarray, p: np.ndarray) -> pd.DataFrame:
    """One row a unit, with the best window of its map."""
    peaks = grid.iloc[scores.argmax(axis=1)]
    return pd.DataFrame(
        {
            "unit": ids,
            "peak": scores.max(axis=1),
            "peak_stop_ms": peaks["stop_ms"].to_numpy(),
            "peak_window_ms": peaks["window_ms"].to_numpy(),
            "p": p.min(axis=1),
        }
    )


def _population_map(
    request: MapRequest, selection: Selection, cohorts: list[Cohort], windows: Windows
) -> tuple[np.ndarray, list[str]]:
    """The scores [window] of all units together, on the trials that they share; and notes."""
    shared = selection.complete()
    if shared is selection:
        return cohorts[0].joint_scores(), []
    try:
        if shared.classes != selection.classes:
            raise InputError("The units share no trial of some class.")
        scores = Cohort.of(request.replace(permutations=0), shared, windows).joint_scores()
    except InputError as error:
        return np.full(len(windows), np.nan), [f"There is no population map. {error}"]
    return scores, [f"Population map: {note}" for note in shared.notes[len(selection.notes) :]]


def _with_latencies(request: ScaleSpace, result: Result[ScaleSpace]) -> Result[ScaleSpace]:
    """The Result with each significant unit's latencies and signature, by the Request's criterion."""
    units, grid = result.tables["latencies"], result.tables["population"]
    above = result.table["score"].to_numpy().reshape(len(units), -1) - result.facts["chance"]
    windows = grid["stop_ms"].to_numpy(), grid["window_ms"].to_numpy()
    p = units["p"].to_numpy()
    significant = (p <= ALPHA) & (above.max(axis=1) > 0)
    earliest, smallest = np.where(significant, latencies_ms(above, *windows, request.criterion), np.nan)
    signatures = np.where(np.isnan(p), "untested", "none").astype(object)
    signatures[significant] = [signature(row, *windows) for row in above[significant]]
    units = units.assign(earliest_ms=earliest, smallest_window_ms=smallest, signature=signatures)
    return replace(result, request=request, tables={**result.tables, "latencies": units})
