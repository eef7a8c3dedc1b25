"""What the grid of reaction-time decoders finds: when the label is decodable, and the best smoothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.context import Context
from ...core.fields.folds import PERMUTATIONS
from ...core.result import Result
from ...data.study import Source
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding
from ...stats.onsets import find_onset
from ...stats.permutation import ALPHA
from ...wording.columns import noun
from ...wording.literature import cite
from .points import Point
from .ranking import Entry, best_of, describe_tests
from .scores import Score, stretch_scores
from .setting_grids import describe_setting
from .sweep import Sweep
from .sweep_values import child_request

_SMOOTHING = {"smoothing": "gaussian", "smoothing_ms": 100}  # the widest kernel of every grid


def tested_curve(sweep: Sweep, source: Source, context: Context) -> Result[Any]:
    """The time course of one linear decoder, chosen beforehand, whose permutations are cheap."""
    classifier = "ridge" if sweep.regresses else "lda"
    setting = {**_SMOOTHING, "classifier": classifier, "permutations": PERMUTATIONS, "inner_scores": False}
    return context.run(child_request(sweep, source, setting))


def with_findings(
    result: Result[Any], tested: Result[Any], decoded: Sequence[tuple[Point, Result[Any]]], context: Context
) -> Result[Any]:
    """The Result with the linear decoder's p beside its curves, and the findings `decodable` and `best`."""
    p = tested.table["p"].to_numpy()
    evidence = Evidence(least_p(p))
    if np.isnan(p).all():
        evidence = Evidence(obstacle="the label comes in too few blocks to be told from drift")
    result = replace(
        result,
        tables={**result.tables, "curves": result.table.assign(p=p)},
        facts={**result.facts, "nulls": tested.facts["nulls"]},
    )
    entries = [_entry(point, own, result.arrays["is_informative"]) for point, own in decoded]
    found = f"{noun(result.request.label)} is decoded best with"
    best = best_of(entries, "smoothing", found, "session", context, chance=evidence)
    return replace(result, findings={"decodable": _decodable(result, evidence), "best": best})


def _decodable(result: Result[Any], evidence: Evidence) -> Finding:
    """An onset among the reactions may be no more than the movement, so that is said."""
    table, reactions_ms = result.table, result.facts.get("first_reactions_ms")
    onset = find_onset(table["start_ms"], table["stop_ms"], table["p"])
    statement = f"{noun(result.request.label)} is decodable"
    found = f"{statement} {onset.phrase}"
    if reactions_ms is not None and table["stop_ms"][table["p"] <= ALPHA].min() > reactions_ms:
        found += ", after reactions begin"
    return claim(statement, evidence, f"peak {table['score'].max():z.2f}", found)


def _entry(point: Point, timecourse: Result[Any], is_informative: np.ndarray) -> Entry:
    """A setting's mean over the informative windows, under the name of its smoothing."""
    arrays, tested = timecourse.arrays, timecourse.arrays["fold"] >= 0
    predicted, classes = arrays["predicted"][is_informative][:, tested], arrays["confusion"].shape[-1]
    by_stretch = stretch_scores(arrays["true"][tested], predicted, classes).mean(axis=0)
    score = float(timecourse.table["score"][is_informative].mean())
    smoothing = describe_setting(dict(point.setting))["Smoothing"]
    name = "no smoothing" if smoothing == "None" else f"{smoothing} smoothing".replace("Exp", "exp")
    return Entry.of(name, point, Score(score, timecourse.facts["chance"], by_stretch=by_stretch))


def describe_reaction_tests(facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods; none if the labels allowed no test."""
    if not facts.get("nulls"):
        return ""
    return (
        "Decodability was tested with one linear decoder, chosen beforehand, after Gaussian smoothing of "
        f"{_SMOOTHING['smoothing_ms']} ms, against {facts['nulls']} of the labels; p was corrected over time "
        f"points by each permutation's highest score {cite('Nichols and Holmes, 2002')}. A best smoothing "
        "was named only if, on average over decoders and over the time points at least halfway from chance "
        f"to the peak, it beat every other {cite('Hung and Fithian, 2019')}. {describe_tests({}, 'session')}"
    )
