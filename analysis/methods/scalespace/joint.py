"""The scale-space map of a set of units, built up one unit at a time."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.folds import check_classes
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.trials import select_trials
from ...features.filters import Value
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding, described
from ...text import counted
from ...wording.columns import noun, span_text
from ...wording.literature import cite
from ...wording.units import unit_text
from ...work import stage
from .bayes import BayesMetric
from .cohort import Cohort
from .fields import MapRequest, describe_map, idle_map_fields, mapped_units, resolve_map, score_param
from .findings import asked_row
from .grid import map_windows, unused_length_notes, window_table
from .ranking import best_window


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
        options=mapped_units,
        empty="largest change",
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        return resolve_map(self, context.session)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_map_fields(self, context)

    def compute(self, context: Context) -> Result[Any]:
        return _compute_joint_map(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        sentences = [describe_map(self, facts)]
        if facts["units"] > 1:
            order = "as listed" if self.order == "listed" else "by their own peak scores on the same trials"
            sentences.append(
                f"Units were combined by multiplying their likelihoods, and added one at a time, {order}. "
                "The change that each made was not tested."
            )
        if facts["ranked"]:
            sentences.append(
                "A window was called the best if it scored above every other "
                f"{cite('Hung and Fithian, 2019')}, by two-sided t tests with standard errors from a "
                f"jackknife over trials {cite('Efron and Stein, 1981')}."
            )
        return " ".join(sentences)


def shown_step(result: Result[Joint]) -> int:
    """The row of the unit that was asked for, or else of the added one that changes the map most."""
    asked = asked_row(result, result.table)
    return int(np.argmax(np.r_[-1, result.table["mean_gain"].abs().iloc[1:]])) if asked is None else asked


def step_finding(result: Result[Joint]) -> Finding:
    step = shown_step(result)
    unit = unit_text(result.table["unit"].iloc[step])
    if not step:
        return described(f"the map of {unit}, which comes first, less chance")
    return described(f"change in the map as {unit} joins {counted(step, 'other unit')}")


def _joint_finding(request: Joint, units: pd.Series, windows: pd.DataFrame, evidence: Evidence) -> Finding:
    best = windows.iloc[int(np.argmax(windows["score"]))]
    who = f"{len(units):,} units together" if len(units) > 1 else unit_text(units.iloc[0])
    lead = "peak" if evidence.is_testable else f"{who} score{'' if len(units) > 1 else 's'} up to"
    observed = f"{lead} {best['score']:.2f} over {span_text(best['start_ms'], best['stop_ms'])}"
    return claim(f"{noun(request.label)} is decodable from {who}", evidence, observed)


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
    facts = {**selection.facts(), **cohort.facts(request.metric)}
    chance = facts["chance"]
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

    def result(p: np.ndarray | float, threshold: float | None) -> Result[Joint]:
        table = window_table(windows).assign(score=steps[-1], p=p)
        evidence = Evidence(least_p(table["p"].to_numpy()), facts["obstacle"])
        findings = {
            "decodable": _joint_finding(request, gains["unit"], table, evidence),
            "best": best_window(table, evidence, cohort),
            "gains": described(
                f"the joint map's peak and mean as {counted(len(gains), 'unit')} are added in turn"
            ),
        }
        if len(gains) == 1:
            del findings["gains"]
        tested = {"threshold": threshold, "ranked": evidence.passes and len(table) > 1}
        return Result(
            request, {"gains": gains, "map": table}, notes, facts | tested, {"steps": steps}, findings
        )

    if not len(nulls):
        return result(np.nan, None)
    context.publish(lambda: result(np.nan, None))
    with stage("Testing the joint map", 0.05, 1):
        maxima = cohort.joint_null_peaks()
    return result(nulls.p_values(steps[-1], maxima), nulls.threshold(maxima))
