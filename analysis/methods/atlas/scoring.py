"""The scores of sets of units, for the real labels and for each permutation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...core.problem.decoder import make_decoder
from ...core.problem.problem import Problem
from ...decoding.design import Design, SessionDesign
from ...decoding.plan import lazy
from ...decoding.validation import Decoder, cross_validate
from ...features.matrix import Features
from ...features.normalisation import Baseline
from ...work import THREADS, checkpoint, chunks, parallel_map
from ..population.timecourse import Timecourse
from .permuted import Permuted, Whitened, is_plain, permuted_scores

_STACK_VALUES = 300_000
_BATCH_COLUMNS = 1_600  # permutations × classes


@dataclass(frozen=True, eq=False)
class LabelProblem:
    """One label's decoding of a session, with the permutations that serve all its groups and windows."""

    request: Timecourse
    problem: Problem
    sources: np.ndarray  # [permutation, trial]: the trial whose label each trial takes

    @lazy
    def batches(self) -> list[np.ndarray]:
        size = _BATCH_COLUMNS // max(self.problem.plans[0].classes, 1)
        if self.problem.decoder.iterative or not self.problem.design.shares_splits:
            size = 1
        return [self.sources[rows] for rows in chunks(len(self.sources), size)]

    @lazy
    def permuted(self) -> list[Permuted] | None:
        """The batches laid out for `permuted_scores`; None unless this is the decoding that it computes."""
        request, problem = self.request, self.problem
        is_lda = request.classifier == "lda" and not problem.decoder.iterative and request.components is None
        if not is_lda or request.metric != "balanced_accuracy" or problem.features.values.dtype != np.float32:
            return None
        if not problem.design.shares_splits or len(problem.plans) > 1:
            return None
        plans = [problem.design.plans(sources)[0] for sources in self.batches]
        return list(map(Permuted.of, plans)) if all(map(is_plain, plans)) else None


def score_sets(labels: Sequence[LabelProblem], sets: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Cross-validate each set of units in each window.

    Parameters
    ----------
    labels : sequence of LabelProblem
        On the same trials and features.
    sets : sequence of arrays
        Each set's positions among the selected units.

    Returns
    -------
    list of arrays [set, window, 1 + permutation]
        One for each label. The real labels' score comes first.
    """
    features = labels[0].problem.features
    columns = [np.flatnonzero(np.isin(features.units, units) | (features.units < 0)) for units in sets]
    if len(sets) == 1 and len(sets[0]) == labels[0].problem.facts["units"]:
        columns = [np.arange(len(features.units))]  # with the LFP's channels, if it is read
    scores = [np.empty((len(sets), len(features.values), 1 + len(label.sources))) for label in labels]
    tasks = _tasks(labels[0], columns)

    def score(task: tuple[list[int], slice]) -> list[np.ndarray]:
        return _score_stack(labels, _stacked(features, [columns[each] for each in task[0]], task[1]))

    for (stack, windows), scored in zip(tasks, parallel_map(score, tasks), strict=True):
        for of_label, values in zip(scores, scored, strict=True):
            of_label[stack, windows] = values.reshape(len(stack), -1, values.shape[1])
    return scores


def _tasks(label: LabelProblem, columns: list[np.ndarray]) -> list[tuple[list[int], slice]]:
    """Sets and windows to decode together, the widest first. Sets of one width pass for further windows."""
    request, (windows, trials, _) = label.request, label.problem.features.values.shape
    is_alike = request.scale != "baseline" and not (request.shuffle_noise or label.problem.decoder.iterative)
    by_width = defaultdict(list)
    for index, own in enumerate(columns):
        by_width[max(len(own), 1)].append(index)
    tasks = []
    for width, indices in sorted(by_width.items(), reverse=True):
        at_once = _STACK_VALUES // (trials * width)
        if len(columns) < THREADS:
            at_once = min(at_once, -(-windows // THREADS))
        stacks = chunks(len(indices), min(at_once // windows, -(-len(columns) // THREADS)) if is_alike else 1)
        tasks += [(indices[stack], part) for stack in stacks for part in chunks(windows, at_once)]
    return tasks


def _stacked(features: Features, columns: list[np.ndarray], windows: slice) -> Features:
    values, first = features.values[windows], columns[0]
    if not len(first):  # units that never fire
        return Features(
            np.zeros((len(columns) * len(values), values.shape[1], 1), values.dtype), np.zeros(1, int)
        )
    baseline = features.baseline
    if baseline is not None:
        baseline = Baseline(baseline.before_hz[:, first], baseline.range_hz[:, first], ())
    values = np.concatenate([values.take(own, axis=2) for own in columns])
    return replace(features, values=values, units=features.units[first], baseline=baseline)


def _score_stack(labels: Sequence[LabelProblem], features: Features) -> list[np.ndarray]:
    """[window, 1 + permutation] for each label. Labels with the same folds share their factorisations."""
    values, scores = features.values, []
    whitened: dict[tuple[bytes, float | None], Whitened] = {}
    for label in labels:
        request, design, plans = label.request, label.problem.design, label.problem.plans
        if request.shuffle_noise and isinstance(design, SessionDesign):
            design = replace(design, shuffled_units=features.units)
            plans = design.plans()
        decoder = (
            make_decoder(request, features) if values.any() else replace(label.problem.decoder, scale="none")
        )
        observed = cross_validate(values, plans, decoder).scores[:, None]
        if label.permuted and values.shape[2] <= values.shape[1]:
            key = (label.problem.fold.tobytes(), request.shrinkage)
            if key not in whitened:
                whitened[key] = Whitened.of(decoder.trainings(values, plans[0]), request.shrinkage)
            nulls = list(map(partial(permuted_scores, whitened[key]), label.permuted))
        else:
            nulls = [_null_scores(values, design, decoder, sources, observed) for sources in label.batches]
        scores.append(np.concatenate([observed, *nulls], axis=1))
        checkpoint()
    return scores


def _null_scores(
    values: np.ndarray, design: Design, decoder: Decoder, sources: np.ndarray, observed: np.ndarray
) -> np.ndarray:
    """[window, permutation]. Labels that cannot be cross-validated count against significance."""
    checkpoint()
    plans = design.plans(sources)
    if not all(plan.splits for plan in plans):
        return observed
    return np.asarray(np.mean([decoder.scores(values, plan) for plan in plans], axis=0))
