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
from ...errors import InputError
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.permutation import ALPHA
from ...wording.literature import cite
from ...work import stage
from .cohort import Cohort, split_into_cohorts
from .contrast import Contrast, contrast_bins, signature_shapes
from .fields import CRITERION, LatencyFields, MapRequest, describe_map, idle_map_fields, resolve_map
from .findings import count_findings, unit_finding
from .grid import map_windows, unused_length_notes, window_table
from .ranking import best_unit
from .significance import Significance
from .summaries import latencies_ms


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

    def idle_fields(self, context: Context) -> set[str]:
        return idle_map_fields(self, context)

    def compute(self, context: Context) -> Result[Any]:
        if self.criterion == CRITERION:
            return _compute_maps(self, context)
        # The criterion does not change the maps, so every criterion shares one run of the permutations.
        usual = self.replace(criterion=CRITERION)
        context.publish(lambda: _with_latencies(self, context.run(usual.replace(permutations=0))))
        return _with_latencies(self, context.run(usual))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        sentences = [describe_map(self, facts)]
        is_tested, has_several = not facts["obstacle"], facts["units"] > 1
        if is_tested and has_several:
            sentences.append(
                "The highest-scoring unit was tested against each permutation's highest score over all units "
                "and windows, and the number of units that passed alone against that number in each "
                "permutation."
            )
        if facts["ranked"]:
            sentences.append(
                "It was called the best if its peak also exceeded the runner-up's and that of every other "
                f"significant unit {cite('Hung and Fithian, 2019')}, by two-sided t tests with standard "
                f"errors from a jackknife over trials {cite('Efron and Stein, 1981')}."
            )
        if is_tested:
            sentences.append(
                "For units significant at 0.05, the earliest time and the smallest window were the first end "
                f"time and the shortest length at which any window reached {self.criterion:.0%} of the map's "
                "peak above chance. A unit's signature was the shape (sustained, rising, gradual decay or "
                "sharp fall) that best fitted the difference between the classes' mean rates, and was "
                "sustained unless another fitted clearly better."
            )
        if has_several:
            sentences.append(
                "The map of all units together multiplied their likelihoods, and was not tested."
            )
        return " ".join(sentences)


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
    described = max(cohorts, key=lambda cohort: (bool(len(cohort.nulls)), len(cohort.selection.units)))
    facts = {**selection.facts(), **described.facts(request.metric), "units": len(ids)}
    notes = [*selection.notes, *unused_length_notes(request, windows), *cohort_notes, *population_notes]
    grid = window_table(windows)

    def result(tests: Significance) -> Result[ScaleSpace]:
        p = {"p": tests.p[order], "p_over_units": tests.p_over_units[order]}
        units = _peaks_table(ids, grid, scores, p).assign(threshold=tests.thresholds[order], fit=fits)
        is_significant = ((units["p"] <= ALPHA) & (units["peak"] > facts["chance"])).to_numpy()
        signatures = np.where(units["threshold"].isna(), "untested", "none").astype(object)
        signatures[is_significant] = _signatures(request, selection, rows[order][is_significant])
        tables = {
            "maps": _maps_table(ids, grid, scores, p),
            "latencies": units.assign(signature=signatures),
            "population": grid.assign(score=population),
        }
        findings = {"decodable": unit_finding(request.label, units, facts)}
        findings["best"] = best_unit(request.label, units, facts, cohorts, order)
        tested = {
            "count_p": None if np.isnan(tests.count_p) else tests.count_p,
            "ranked": len(ids) > 1 and findings["decodable"].verdict == "supported",
        }
        return _with_latencies(request, Result(request, tables, notes, facts | tested, findings=findings))

    untested = Significance.untested(*scores.shape)
    if not len(described.nulls):
        return result(untested)
    context.publish(lambda: result(untested))
    with stage("Testing each unit's map", 0.1, 0.95):
        tests = Significance.of(cohorts, maps, facts["chance"])
    return result(tests)


def _signatures(request: ScaleSpace, selection: Selection, units: np.ndarray) -> list[str]:
    """Those of `units`, which are rows of the session's table."""
    if not len(units):
        return []
    bins = contrast_bins(selection, *request.range_ms)
    shapes, rows = signature_shapes(bins), pd.Index(selection.units).get_indexer(units)
    return [Contrast.of(selection, row, bins).signature(shapes) for row in rows]


def _maps_table(
    ids: Any, grid: pd.DataFrame, scores: np.ndarray, p: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """One row for each unit and window, from `scores` and each column of `p`, all [unit, window]."""
    windows = {name: np.tile(column, len(ids)) for name, column in grid.items()}
    values = {name: each.ravel() for name, each in {"score": scores, **p}.items()}
    return pd.DataFrame({"unit": ids.repeat(len(grid)), **windows, **values}, copy=False)


def _peaks_table(
    ids: Any, grid: pd.DataFrame, scores: np.ndarray, p: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """One row a unit, with the best window of its map."""
    peaks = grid.iloc[scores.argmax(axis=1)]
    return pd.DataFrame(
        {
            "unit": ids,
            "peak": scores.max(axis=1),
            "peak_stop_ms": peaks["stop_ms"].to_numpy(),
            "peak_window_ms": peaks["window_ms"].to_numpy(),
            **{name: each.min(axis=1) for name, each in p.items()},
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
    """The Result with each significant unit's latencies, by the Request's criterion."""
    units, grid = result.tables["latencies"], result.tables["population"]
    significant = ~units["signature"].isin(["untested", "none"]).to_numpy()
    above = result.table["score"].to_numpy().reshape(len(units), -1)[significant] - result.facts["chance"]
    windows = grid["stop_ms"].to_numpy(), grid["window_ms"].to_numpy()
    earliest, smallest = np.full((2, len(units)), np.nan)
    earliest[significant], smallest[significant] = latencies_ms(above, *windows, request.criterion)
    units = units.assign(earliest_ms=earliest, smallest_window_ms=smallest)
    findings = result.findings | (
        count_findings(request.label, units, result.facts) if len(units) > 1 else {}
    )
    return replace(result, request=request, tables={**result.tables, "latencies": units}, findings=findings)
