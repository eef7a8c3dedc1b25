"""Cross-condition generalisation: trained on each value of a second label, and tested on the others."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.folds import check_classes
from ...core.problem.prepare import prepare
from ...core.problem.problem import Problem, p_values
from ...core.problem.reading import counted_windows, stated_windows, unused_time_notes
from ...core.problem.trials import choose_decoded
from ...core.result import Result
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.plan import Plan
from ...decoding.validation import cross_validate, null_maxima
from ...errors import InputError
from ...features.filters import Value
from ...features.labels import is_continuous
from ...stats.claims import claim
from ...stats.finding import Finding
from ...stats.permutation import ALPHA
from ...text import listing
from ...wording.columns import noun
from ...work import stage
from .findings import evidence_of, onset_phrase, peak_text
from .timecourse import Timecourse
from .training_test import within_training

_MOST_VALUES = 12
_FEWEST_TRIALS = 5  # of each class, for a value to be used


def decode_across_conditions(request: Any, context: Context) -> Result[Any]:
    """In each window, train on one value of `request.across` at a time and test on all its others.

    Parameters
    ----------
    request : Generalisation
        A resolved Request with `across`.
    context : Context
        Gives the data, and receives the scores before their test.

    Returns
    -------
    Result
        `scores` has a row a window: `score` is the mean over the training values, and `within` the mean when
        each value tests itself. `conditions` has the score of every pair of values.

    References
    ----------
    Bernardi et al. (2020), Cell 183:954–967. Posani, Decodanda: https://github.com/lposani/decodanda.
    """
    values, notes = _usable_values(request, context)
    course, windows = request.recast(Timecourse), stated_windows(request, context.session)

    def transfer(train: Value, tested: Sequence[Value]) -> Timecourse:
        return course.replace(train_where={request.across: [train]}, test_where={request.across: tested})

    transfers = [transfer(value, [other for other in values if other != value]) for value in values]
    problems = [prepare(each, context) for each in transfers]
    first, pairs = problems[0], list(product(values, repeat=2))
    notes += [note for problem in problems for note in problem.notes]
    notes += unused_time_notes(request, counted_windows(request))
    with stage("Decoding", 0, 0.2), noting_unfinished_fits(notes):
        scores = np.mean([_scores(problem) for problem in problems], axis=0)
        untested = (transfer(train, [test]).replace(permutations=0) for train, test in pairs)
        by_pair = np.array([_scores(prepare(each, context)) for each in untested])
    edges = pd.DataFrame({"start_ms": windows.start_ms, "stop_ms": windows.stop_ms})
    conditions = pd.DataFrame(pairs, columns=["train", "test"]).merge(edges, how="cross")
    conditions = conditions.assign(score=by_pair.ravel(), chance=first.facts["chance"])
    curve = edges.assign(score=scores, within=by_pair[:: len(values) + 1].mean(axis=0))

    def as_result(p: np.ndarray | float = np.nan, threshold: float | None = None) -> Result[Any]:
        table = curve.assign(chance=first.facts["chance"], p=p)
        facts = {**first.facts, "threshold": threshold, "across_values": values}
        findings = {"decodable": _finding(request, table, facts)}
        return Result(request, {"scores": table, "conditions": conditions}, notes, facts, findings=findings)

    if not len(first.nulls):
        return as_result()
    context.publish(as_result)
    with stage("Testing against rearranged labels", 0.2, 0.6):
        maxima = _joint_maxima(problems)
    p = p_values(problems, scores, maxima)
    if (p <= ALPHA).any():
        with stage("Testing within each value", 0.6, 1):
            within = np.array([within_training(each, context)["p"].min() for each in transfers])
        # Not every value, nor window by window, or a rare value would hide what the others show.
        p = np.maximum(p, np.sort(within)[1])
        if weak := [value for value, own in zip(values, within, strict=True) if not own <= ALPHA]:
            notes.append(
                f"Within {noun(request.across)} {listing(weak)} no window is significant. Generalisation "
                "counts only if the label is decodable within two values."
            )
    return as_result(p, first.nulls.threshold(maxima))


def _usable_values(request: Any, context: Context) -> tuple[list[Value], list[str]]:
    """The values of the second label that have enough trials of every class, and a note on the others."""
    chosen = choose_decoded(request, context.session)
    if not request.regresses:
        check_classes(chosen)
    column = chosen.column(request.across, "across")
    if is_continuous(column) or column.nunique() > _MOST_VALUES:
        raise InputError(
            f"across: '{request.across}' has {column.nunique():,} values, and at most {_MOST_VALUES} can be "
            "compared. Keep fewer with where, or merge them with derive."
        )
    is_usable = pd.crosstab(column.to_numpy(), chosen.codes).min(axis=1) >= _FEWEST_TRIALS
    lack = f"{_FEWEST_TRIALS} trials of every class of {request.label}"
    if is_usable.sum() < 2:
        raise InputError(
            f"across: fewer than two values of '{request.across}' have {lack}. Choose another label, or keep "
            "fewer classes."
        )
    unused = is_usable.index[~is_usable].tolist()
    notes = [f"Left out {request.across} {listing(unused)}, without {lack}."] if unused else []
    return is_usable.index[is_usable].tolist(), notes


def _scores(problem: Problem) -> np.ndarray:
    return cross_validate(problem.features.values, problem.plans, problem.decoder).scores


@dataclass(frozen=True, eq=False, kw_only=True)
class _TransferPlan(Plan):
    features: np.ndarray  # each transfer matches the means to its own training trials


@dataclass(frozen=True, eq=False)
class _JointDesign:
    """The transfers of the same trials as repeats of one design, so that a permutation serves them all."""

    problems: Sequence[Problem]

    @property
    def shares_splits(self) -> bool:
        return all(problem.design.shares_splits for problem in self.problems)

    def plans(self, sources: np.ndarray | None = None) -> list[Plan]:
        names = [field.name for field in fields(Plan)]
        return [
            _TransferPlan(**{name: getattr(plan, name) for name in names}, features=problem.features.values)
            for problem in self.problems
            for plan in problem.design.plans(sources)
        ]


def _joint_maxima(problems: Sequence[Problem]) -> np.ndarray:
    """[permutation]: the highest window's mean over the transfers."""
    first = problems[0]

    def score(windows: slice, plan: Plan) -> np.ndarray:
        assert isinstance(plan, _TransferPlan)
        return first.decoder.tally(plan.features[windows], plan).scores()

    return null_maxima(first.features.values, _JointDesign(problems), first.nulls, first.decoder, score)


def _finding(request: Any, table: pd.DataFrame, facts: dict[str, Any]) -> Finding:
    label, other, evidence = noun(request.label), noun(request.across), evidence_of(facts, table["p"])
    statement = f"the code for {label} generalises across {other}"
    lead = "peak" if evidence.is_testable else f"{label} decoding across {other} scores up to"
    return claim(statement, evidence, f"{lead} {peak_text(table)}", f"{statement}, {onset_phrase(table)}")
