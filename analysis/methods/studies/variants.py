"""Decodings of one session that differ only in range, bin, units or bands, sharing their trials and folds.

Such a decoding takes about a millisecond, far less than choosing its trials and storing a whole Result.
So only its score is computed and cached. Points that cannot share are run one by one.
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
from ...decoding.classifiers import CLOSED_FORM
from ...decoding.validation import cross_validate
from ...errors import InputError
from ...features.matrix import Features
from ...features.windows import Windows
from ...work import advance, chunks, parallel_map, stage
from ..population.decode import Decode, decode_briefly
from .points import Outcomes, Point, run_apart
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


def peak_score(result: Result[Any]) -> float:
    """The highest score of a Result. One from `run_together` may have no table, and its score as a fact."""
    return float(np.nanmax(result.table["score"].to_numpy()) if result.tables else result.facts["score"])


def run_briefly(context: Context, points: Sequence[Point]) -> Outcomes:
    """Run quick decodings for their score and confusion counts alone. Caching them would take longer."""
    if not all(_is_quick(point.request) for point in points):
        yield from run_apart(context, points)
        return
    for index, point in enumerate(points):
        advance(index / len(points))
        own = context.about(point.request.data)
        outcome: Result[Any] | InputError
        try:
            outcome = decode_briefly(point.request.resolve(own), own)
        except InputError as error:
            outcome = error
        yield point, outcome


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
    request = points[0].tags.get("with_all_units", points[0].request)
    if not members or (problem := _shared_problem(request, list(members), context)) is None:
        yield from run_apart(context, [point for each in members.values() for point in each])
        return
    for variant, score in _scores(request, problem, list(members), context):
        own = members[variant][0].request
        notes = [*problem.notes, *unused_time_notes(own, range_bins(own, variant.bin_ms))]
        for point in members[variant]:
            yield point, Result(point.request, {}, notes, {**problem.facts, "score": score})


def _is_quick(request: Decode) -> bool:
    refits = request.tune or request.best_units or request.permutations or request.estimator is not None
    return request.classifier in CLOSED_FORM and not refits


def _shared_problem(request: Decode, variants: Sequence[Variant], context: Context) -> Problem | None:
    """The Problem that all the variants share; None if each needs its own trials or decoder."""
    by_unit = request.shuffle_noise or request.scale == "baseline"
    if by_unit or request.stop_event or not _is_quick(request):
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
    request: Decode, problem: Problem, variants: Sequence[Variant], context: Context
) -> Iterator[tuple[Variant, float]]:
    names = {variant: repr(tuple(variant)) for variant in variants}
    with context.memo(request.replace(**dict.fromkeys((*_TIMES, "bands")))) as known:
        yield from [(variant, known[name]) for variant, name in names.items() if name in known]
        if not (missing := [variant for variant in variants if names[variant] not in known]):
            return
        read = partial(_in_bands, problem.features) if request.reads_lfp else _Counts(problem, missing).of
        tasks = list(_tasks(missing, len(problem.truth)))
        for task, scores in zip(tasks, parallel_map(partial(_decode, problem, read), tasks), strict=True):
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
    problem: Problem, read: Callable[[list[Variant]], np.ndarray], task: list[Variant]
) -> list[float]:
    return list(cross_validate(read(task), problem.plans, problem.decoder).scores.tolist())
