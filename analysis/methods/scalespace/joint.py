"""The scale-space map of a set of units, built up one unit at a time."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.folds import check_classes
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.trials import select_trials
from ...decoding.metrics import METRICS
from ...features.filters import Value
from ...work import stage
from .bayes import BayesMetric
from .cohort import Cohort
from .fields import MapRequest, describe_map, resolve_map, score_param
from .grid import map_windows, unused_length_notes, window_table


@register
class Joint(MapRequest):
    """The map of several units together, and what each added unit gains or costs."""

    analysis = "joint"

    metric: BayesMetric = score_param()
    order: Literal["listed", "best_first"] = param(
        "listed", "Order", "Add the units as they are listed, or by their own peaks, the highest first."
    )
    unit: Value | None = param(
        None,
        "Added unit",
        "The unit whose addition is shown; by default the one that changes the map most.",
        options=options.units,
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        return resolve_map(self, context.session)

    def compute(self, context: Context) -> Result[Any]:
        return _compute_joint_map(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{describe_map(self, facts)} Units were combined by multiplying their likelihoods, and "
            f"added one at a time ({self.order.replace('_', ' ')})."
        )


def _compute_joint_map(request: Joint, context: Context) -> Result[Joint]:
    selection = select_trials(request, context.session).complete()
    check_classes(selection)
    windows = map_windows(request, selection)
    cohort, units = Cohort.of(request, selection, windows), np.arange(len(selection.units))
    folds, nulls, bayes, counts = cohort.folds, cohort.nulls, cohort.bayes, cohort.counts
    notes = [*selection.notes, *unused_length_notes(request, windows), *folds.notes, *nulls.notes]
    with stage("Computing the maps", 0, 0.05):
        alone = cohort.scores().max(axis=1)
        if request.order == "best_first":
            units = np.argsort(-alone, kind="stable")
            notes.append(
                "The order was chosen on the test trials too, so all steps but the last are optimistic."
            )
        steps = bayes.steps(counts, cohort.labels, cohort.normal, units)
    chance = METRICS[request.metric].chance(len(selection.classes))
    peaks, means = steps.max(axis=1), steps.mean(axis=1)
    gains = pd.DataFrame(
        {
            "unit": selection.unit_ids[units],
            "peak_alone": alone[units],
            "peak": peaks,
            "peak_gain": np.diff(peaks, prepend=chance),
            "mean": means,
            "mean_gain": np.diff(means, prepend=chance),
        }
    )
    facts = {**selection.facts(), "chance": chance, "folds": folds.describe(), "nulls": nulls.describe()}

    def result(p: np.ndarray | float, threshold: float | None) -> Result[Joint]:
        tables = {"gains": gains, "map": window_table(windows).assign(score=steps[-1], p=p)}
        return Result(request, tables, notes, {**facts, "threshold": threshold}, {"steps": steps})

    if not len(nulls):
        return result(np.nan, None)
    context.publish(lambda: result(np.nan, None))
    with stage("Testing the joint map", 0.05, 1):
        maxima = cohort.joint_null_peaks()
    return result(nulls.p_values(steps[-1], maxima), nulls.threshold(maxima))
