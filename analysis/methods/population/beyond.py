"""Whether a label is still decodable when the label that it follows is held fixed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.params import param
from ...core.problem.decoder import make_decoder
from ...core.problem.design import class_codes, design_nulls
from ...core.problem.prepare import prepare
from ...core.problem.problem import Problem
from ...core.problem.trials import choose_decoded
from ...core.result import Result
from ...data.derived import columns_of
from ...decoding.design import SessionDesign, combine
from ...errors import InputError
from ...stats.claims import Evidence, claim
from ...stats.finding import Finding
from ...wording.columns import noun
from ...work import stage
from .findings import evidence_of, onset_phrase
from .related_label import RelatedLabel, find_related_label


class BeyondFields(BaseModel, defer_build=True):
    """The second test of a label that follows another."""

    test_beyond: bool = param(
        True,
        "Test beyond a related label",
        "If the label follows another, as choice does the stimulus, also tests it with that one held fixed.",
        place="hidden",
    )


def with_beyond(result: Result[Any], problem: Problem, context: Context) -> Result[Any]:
    """Add the finding `beyond` to a finished decoding, if its label follows another.

    Parameters
    ----------
    result : Result
        Of a Request with `BeyondFields`. Its main table has a row for each of the Problem's windows.
    problem : Problem
        What was decoded.
    context : Context
        Receives `result` before the second test starts.

    Returns
    -------
    Result
        With the table `beyond` too, if the label was decodable and so the second test was run.
    """
    request = result.request
    related = _related_label(request, problem, context) if request.test_beyond else None
    if related is None:
        return result
    evidence = evidence_of(result.facts, result.table["p"])
    facts: dict[str, Any] = {"related_label": related.name}
    tables: dict[str, pd.DataFrame] = {}
    if evidence.passes:
        context.publish(lambda: result)
        if (held := _holding_fixed(request, problem, related, context)) is None or not len(held.nulls):
            evidence = Evidence(obstacle="too few trials tell the two apart")
        else:
            with stage(f"Testing with {noun(related.name)} held fixed", 0, 1):
                scored = held.score()
            # The label must be decodable at all, so no p is below that of the first test.
            p = np.maximum(scored.p, evidence.p)
            tables["beyond"] = result.table.assign(score=scored.outcome.scores, p=p)
            evidence, facts["beyond_threshold"] = evidence_of(held.facts, p), scored.threshold
    finding = _finding(request, related, evidence, tables.get("beyond"))
    return replace(
        result,
        tables={**result.tables, **tables},
        facts={**result.facts, **facts},
        findings={**result.findings, "beyond": finding},
    )


def describe_beyond(request: DecodingRequest, facts: Mapping[str, Any]) -> str:
    """The methods' sentences on the second test; empty if it was not run."""
    if "beyond_threshold" not in facts:
        return ""
    label, other = noun(request.label), noun(facts["related_label"])
    steps = "the classes were balanced"
    if not facts.get("pseudo_population"):
        steps = "each feature's mean was subtracted"
    text = (
        f" Of the other labels, {other} was the most strongly associated with {label}, by Cramér's V. The "
        "test was repeated with it held fixed: within each of its values, or quantiles for a measurement, "
        f"{steps} and the labels were rearranged."
    )
    if _swaps_classifier(request) and not facts.get("pseudo_population"):
        text += " That test used the nearest class mean."
    return text


def _related_label(request: DecodingRequest, problem: Problem, context: Context) -> RelatedLabel | None:
    if not request.permutations or request.score_label:
        return None
    try:
        selection = problem.selection or choose_decoded(request, context.session)
    except InputError:  # the study's first session was left out of the pseudo-population
        return None
    skip = {str(request.label), str(request.folds), *(request.balance_over or ())}
    for name, rule in selection.session.derived.items():  # a label made from another is a recoding of it
        if "previous" not in rule and request.label in (name, *columns_of(rule)):
            skip |= {name} if name != request.label else set(columns_of(rule))
    return find_related_label(selection, class_codes(request, selection), skip)


def _swaps_classifier(request: DecodingRequest) -> bool:
    """Centred features are no counts, which the Poisson classifier needs."""
    return request.classifier == "poisson" and request.estimator is None


def _holding_fixed(
    request: DecodingRequest, problem: Problem, related: RelatedLabel, context: Context
) -> Problem | None:
    """The Problem with the related label held fixed; None if it cannot be.

    Balancing over that label would need a fit for each permutation. Removing its means uses no class, so the
    permutations within its values stay exact, and still share their fits.
    """
    if problem.selection is None:
        try:
            return prepare(
                request.replace(balance_over=[*(request.balance_over or ()), related.name]), context
            )
        except InputError:
            return None
    design, values = problem.design, problem.features.values.copy()
    assert isinstance(design, SessionDesign)
    for level in range(related.codes.max() + 1):
        rows = related.codes == level
        values[:, rows] -= values[:, rows].mean(axis=1, keepdims=True)
    features = replace(problem.features, values=values)
    strata = related.codes if design.strata is None else combine([design.strata, related.codes])
    nulls = design_nulls(request, problem.selection, replace(design, strata=strata))
    if _swaps_classifier(request):
        request = request.replace(classifier="prototype")
    return replace(problem, features=features, nulls=nulls, decoder=make_decoder(request, features))


def _finding(
    request: DecodingRequest, related: RelatedLabel, evidence: Evidence, table: pd.DataFrame | None
) -> Finding:
    label, other = noun(request.label), noun(related.name)
    statement = f"{label} is decodable beyond {other}"
    found = f"{statement}, {onset_phrase(table)}" if table is not None and len(table) > 1 else statement
    pair = "the two" if evidence.is_testable else f"{label} and {other}"
    return claim(statement, evidence, f"{pair} go together (Cramér's V {related.strength:.2f})", found)
