"""Giving the points that are compared equal numbers of units and of training trials."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core.fields.decoding import DecodingRequest
from ...core.problem.prepare import prepare
from ...errors import InputError
from ...text import counted
from .averaging import without_draws
from .points import DRAWS, Draws, Point
from .running import StudyRun

# The fields that choose other units or trials. A sweep of `folds` or `unit_count` is about size itself.
SIZE_FIELDS = ("units", "where", "label", "classes", "split", "train_where", "derive")
_TOLERANCE = 1.1  # training sets this close in size are left whole
_FEW_EXAMPLES = 5


class _Size(NamedTuple):
    unit_ids: tuple[Any, ...]  # of those that give a feature; none for the LFP alone
    rarest: int  # the fewest training trials of any class in any fold
    usual: float  # the mean number of training trials a class


def equalised(
    run: StudyRun, points: Sequence[Point], across_sessions: bool, draws: int = DRAWS, in_units: bool = True
) -> list[Point]:
    """Cut the points that are compared to the fewest units and training trials among them.

    Parameters
    ----------
    run : StudyRun
        Is told what was matched.
    points : sequence of Point
    across_sessions : bool
        Whether all points are compared with each other, or only those of one session or block.
    draws : int
        How many random draws are averaged, unless the Request sets `repeats`.
    in_units : bool
        False leaves the units as they are.

    Returns
    -------
    list of Point
        In the same order. Those that are alike in size already are unchanged.
    """
    compared = defaultdict(list)
    for index, point in enumerate(points):
        compared[None if across_sessions else point.source].append(index)
    matched = list(points)
    for indices in compared.values():
        own = _equalised(run, [points[index] for index in indices], run.request.repeats or draws, in_units)
        for index, point in zip(indices, own, strict=True):
            matched[index] = point
    return matched


def few_examples_notes(fewest: int) -> list[str]:
    if fewest >= _FEW_EXAMPLES:
        return []
    return [
        f"The rarest class leaves {counted(fewest, 'training example')} of every class, so the matched "
        "scores may be low. Leave it out with classes, or keep more trials."
    ]


def _equalised(run: StudyRun, points: list[Point], draws: int, in_units: bool) -> list[Point]:
    if len(set(map(_size_key, points))) < 2 or not isinstance(points[0].request, DecodingRequest):
        return points
    sizes: dict[Hashable, _Size] = {}
    for point in points:
        if _size_key(point) not in sizes:
            with suppress(InputError):  # the point's own run reports it
                sizes[_size_key(point)] = _size_of(run, point)
    if len(sizes) < 2:
        return points
    units = min((len(size.unit_ids) for size in sizes.values() if size.unit_ids and in_units), default=None)
    rarest, usual = [size.rarest for size in sizes.values()], [size.usual for size in sizes.values()]
    per_class = min(rarest) if any(max(each) > _TOLERANCE * min(each) for each in (rarest, usual)) else None

    def matched(point: Point) -> Point:
        size, request = sizes.get(_size_key(point)), point.request
        has_more_units = size is not None and units is not None and len(size.unit_ids) > units
        if size is None or not (per_class or has_more_units):
            return point
        if per_class:
            most = min(per_class, request.train_per_class or per_class)
            request = request.replace(train_per_class=most, repeats=draws)
            run.log.remark(point.source, few_examples_notes(per_class))
        point = replace(
            point, request=request, draws=Draws(draws, units if has_more_units else None, size.unit_ids)
        )
        run.note_matched(point)
        return point

    return list(map(matched, points))


def _size_key(point: Point) -> Hashable:
    return point.source, repr([item for item in point.setting.items() if item[0] in SIZE_FIELDS])


def _size_of(run: StudyRun, point: Point) -> _Size:
    context = run.context.about(point.request.data)
    problem = prepare(without_draws(point.request).replace(permutations=0).resolve(context), context)
    selection, units, plan = problem.selection, problem.features.units, problem.plans[0]
    assert selection is not None
    run.sample.add_selection(point, selection)
    usual = np.mean([len(split.train) for split in plan.splits]) / max(plan.classes, 1)
    unit_ids = tuple(selection.unit_ids[np.unique(units[units >= 0])].tolist())
    return _Size(unit_ids, plan.fewest_training, float(usual))
