"""Decodings of one session that differ only in range, bin, units or bands, sharing their trials and folds.

Such a decoding takes about a millisecond, far less than choosing its trials and storing a whole Result.
So only its Score is computed and cached. Points that cannot share are run one by one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...core.context import Context
from ...core.problem.prepare import prepare, prepare_session
from ...core.problem.problem import Problem
from ...core.problem.reading import range_bins, read_windows, unused_time_notes
from ...core.problem.trials import choose_decoded
from ...core.result import Result
from ...core.trials import for_decoding
from ...decoding.validation import cross_validate
from ...errors import InputError
from ...features.matrix import Features
from ...features.windows import Windows
from ...work import advance, chunks, parallel_map, stage
from ..population.decode import Decode
from .averaging import (
    drawn_facts,
    draws_in_one_batch,
    is_quick,
    mean_score,
    run_with_subsets,
    score_draws,
    without_draws,
)
from .points import Outcomes, Point
from .scores import Score, brief_result, stretches_of_outcome
from .sweeping import LENGTH, UNIT_COUNT

_TIMES = ("start_ms", "stop_ms", "bin_ms")
_VALUES_PER_TASK = 400_000
_MOST_SHARED_COUNTS = 50_000_000


class Variant(NamedTuple):
    """What may differ among decodings that share their trials and folds."""

    start_ms: float
    stop_ms: float
    bin_ms: float | None
    subset: tuple[Any, ...]  # unit ids; none for all
    bands: tuple[str, ...]  # of the LFP; none for all, or for spikes

    @property
    def edges(self) -> np.ndarray:
        span = self.start_ms, self.stop_ms
        bins = Windows.single(*span) if self.bin_ms is None else Windows.bins(*span, self.bin_ms)
        return np.append(bins.starts, bins.stops[-1])


def with_subset(point: Point, unit_ids: tuple[Any, ...]) -> Point:
    """The point on some of its units. It skips validation, since a sweep makes thousands of these."""
    request = point.request.model_copy(update={"units": unit_ids})
    return replace(point, request=request, tags={"with_all_units": point.request})


def run_briefly(context: Context, points: Sequence[Point]) -> Outcomes:
    """Run quick decodings for their Score alone. Caching them would take longer."""
    if not all(is_quick(point.request) and not _needs_subsets(point) for point in points):
        yield from run_with_subsets(context, points)
        return
    for index, point in enumerate(points):
        advance(index / len(points))
        outcome: Result[Any] | InputError
        try:
            outcome = _decode_briefly(point, context.about(point.request.data))
        except InputError as error:
            outcome = error
        yield point, outcome


def _needs_subsets(point: Point) -> bool:
    return bool(point.draws and point.draws.units) and not draws_in_one_batch(point)


def _decode_briefly(point: Point, context: Context) -> Result[Decode]:
    request = point.request.resolve(context)
    if draws_in_one_batch(point):
        problem = prepare(without_draws(request), context)
        score = score_draws(point, problem, problem.features.values[0], problem.features.units)
    else:
        problem = prepare(request, context)
        score = mean_score(problem, cross_validate(problem.features.values, problem.plans, problem.decoder))
    notes = [*problem.notes, *unused_time_notes(request, range_bins(request, request.bin_ms))]
    return brief_result(request, notes, drawn_facts(point, problem.facts), score)


def run_together(context: Context, points: Sequence[Point]) -> Outcomes:
    """Run `decode` points in families, whose members are variants of one decoding."""
    families = defaultdict(list)
    for point in points:
        free = ("bands",) if point.request.reads_lfp else (*_TIMES, LENGTH, UNIT_COUNT)
        rest = [item for item in point.setting.items() if item[0] not in free]
        families[point.source, repr(rest)].append(point)
    for index, family in enumerate(families.values()):
        with stage(None, index / len(families), (index + 1) / len(families)):
            yield from _run_family(context.about(family[0].source), family)


def _run_family(context: Context, points: Sequence[Point]) -> Outcomes:
    members, refused = defaultdict(list), []
    for point in points:
        request = point.request
        try:
            range_bins(request, request.bin_ms)
        except InputError as error:
            refused.append((point, error))
            continue
        subset = request.units if "with_all_units" in point.tags else ()
        bands = (request.bands or ()) if request.reads_lfp else ()
        members[Variant(request.start_ms, request.stop_ms, request.bin_ms, subset, bands)].append(point)
    yield from refused
    first = points[0]
    request = first.tags.get("with_all_units", first.request)
    # Subsets of units are many already, so they share their draws of trials, and are batched themselves.
    drawn = first if draws_in_one_batch(first) and "with_all_units" not in first.tags else None
    problem = None
    if members and not _needs_subsets(first):
        problem = _shared_problem(without_draws(request) if drawn else request, list(members), context)
    if problem is None:
        own_points = [point for each in members.values() for point in each]
        yield from (run_briefly if drawn else run_with_subsets)(context, own_points)
        return
    facts = drawn_facts(first, problem.facts)
    for variant, (score, *by_stretch) in _scores(request, problem, list(members), drawn, context):
        own = members[variant][0].request
        notes = [*problem.notes, *unused_time_notes(own, range_bins(own, variant.bin_ms))]
        scored = Score(score, facts["chance"], by_stretch=np.array(by_stretch))
        for point in members[variant]:
            yield point, brief_result(point.request, notes, facts, scored)


def _shared_problem(request: Decode, variants: Sequence[Variant], context: Context) -> Problem | None:
    """The Problem that all the variants share; None if each needs its own trials or decoder."""
    by_unit = request.shuffle_noise or request.scale == "baseline"
    if by_unit or request.stop_event or not is_quick(request):
        return None
    if request.reads_lfp:
        return _with_all_bands(request, variants, context)
    span = min(each.start_ms for each in variants), max(each.stop_ms for each in variants)
    try:
        request = request.replace(start_ms=span[0], stop_ms=span[1]).resolve(context)
        chosen = choose_decoded(request, context.session)
        selection = chosen.recorded_over(*span)
        if selection.observed.shape != chosen.observed.shape or not selection.observed.all():
            return None
        selection, edges = for_decoding(request, selection, request.regresses), _all_edges(variants)
        if selection.observed.size * len(edges) > _MOST_SHARED_COUNTS:
            return None
        # The variants are counted later. Reading one short bin is enough to learn which units are features.
        shortest = np.diff(edges).argmin(axis=0, keepdims=True)
        read = partial(read_windows, request, windows=Windows(edges[shortest], edges[shortest + 1]))
        problem = prepare_session(request, selection, read)
    except InputError:  # each point will give its own reason
        return None
    # A unit that never fires gives no feature, so subsets of one size could differ in their number.
    silent = len(problem.features.units) < len(selection.units)
    return None if silent and any(each.subset for each in variants) else problem


def _with_all_bands(request: Decode, variants: Sequence[Variant], context: Context) -> Problem | None:
    if request.reads_spikes or not all(each.bands and not each.subset for each in variants):
        return None
    bands = tuple(dict.fromkeys(band for each in variants for band in each.bands))
    try:
        problem = prepare(request.replace(bands=bands).resolve(context), context)
    except InputError:
        return None
    # A note on the features is about an empty band, and would be wrong for the variants without that band.
    return None if problem.features.notes else problem


def _scores(
    request: Decode, problem: Problem, variants: Sequence[Variant], drawn: Point | None, context: Context
) -> Iterator[tuple[Variant, list[float]]]:
    """Each variant's score, followed by its `stretch_scores`."""
    names = {variant: repr((*variant, drawn and drawn.draws and drawn.draws[:2])) for variant in variants}
    with context.memo(request.replace(**dict.fromkeys((*_TIMES, "bands")))) as known:
        yield from [(variant, known[name]) for variant, name in names.items() if name in known]
        if not (missing := [variant for variant in variants if names[variant] not in known]):
            return
        read = partial(_in_bands, problem.features) if request.reads_lfp else _Counts(problem, missing).of
        tasks = list(_tasks(missing, len(problem.truth)))
        decode = partial(_decode, problem, read, drawn=drawn)
        for task, scores in zip(tasks, parallel_map(decode, tasks), strict=True):
            known.update((names[variant], score) for variant, score in zip(task, scores, strict=True))
            yield from zip(task, scores, strict=True)


def _in_bands(features: Features, task: Sequence[Variant]) -> np.ndarray:
    assert features.bands is not None
    return features.values.compress(np.isin(features.bands, task[0].bands), axis=2)


class _Counts:
    """Spikes are counted once, up to every edge of every variant, so that any bin is a subtraction."""

    def __init__(self, problem: Problem, variants: Sequence[Variant]) -> None:
        assert problem.selection is not None
        selection, self.dtype = problem.selection, problem.features.values.dtype
        firing = np.isin(np.arange(len(selection.units)), problem.features.units)
        selection = selection.keep_units(firing)
        self.column = {unit: index for index, unit in enumerate(selection.unit_ids.tolist())}
        self.edges = _all_edges(variants)
        self.cumulative = selection.cumulative(self.edges).mT.astype(self.dtype, order="C")

    def of(self, task: Sequence[Variant]) -> np.ndarray:
        """[variant, trial, bin × unit], for variants of the same bins."""
        index = np.searchsorted(self.edges, task[0].edges)
        up_to = self.cumulative[:, index[0] : index[-1] + 1]
        counts = np.diff(
            up_to if up_to.shape[1] == len(index) else self.cumulative.take(index, axis=1), axis=1
        )
        if not task[0].subset:
            return counts.reshape(1, len(counts), -1)
        subsets = [counts.take([self.column[unit] for unit in each.subset], axis=2) for each in task]
        return np.stack(subsets).reshape(len(task), len(counts), -1)


def _all_edges(variants: Sequence[Variant]) -> np.ndarray:
    return np.unique(np.concatenate([each.edges for each in {each[:3]: each for each in variants}.values()]))


def _tasks(variants: Sequence[Variant], trials: int) -> Iterator[list[Variant]]:
    """Variants of the same bins, bands and number of units, in batches that are decoded as one array."""
    alike = defaultdict(list)
    for variant in variants:
        alike[*variant[:3], variant.bands, len(variant.subset)].append(variant)
    for (*_, units), group in alike.items():
        values = trials * max(units, 1) * (len(group[0].edges) - 1)
        yield from (group[part] for part in chunks(len(group), _VALUES_PER_TASK // values))


def _decode(
    problem: Problem, read: Callable[[list[Variant]], np.ndarray], task: list[Variant], drawn: Point | None
) -> list[list[float]]:
    values = read(task)
    if drawn is None:
        outcome = cross_validate(values, problem.plans, problem.decoder)
        return list(np.column_stack([outcome.scores, stretches_of_outcome(problem, outcome)]).tolist())
    units = np.resize(problem.features.units, values.shape[2])  # they repeat in each bin
    scores = [score_draws(drawn, problem, each, units) for each in values]
    return [[score.score, *np.asarray(score.by_stretch).tolist()] for score in scores]
