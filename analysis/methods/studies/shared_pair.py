"""One C and gamma for all sessions of a kind, as Houck (2012) chose them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ...core.context import Context
from ...core.sessions import key_text
from ...errors import InputError
from ..population.grid import SvmGrid
from .points import Point
from .protocol import ProtocolFields, svm_grid


def needs_pair(point: Point) -> bool:
    """Whether the point is an SVM whose C and gamma are still to be chosen."""
    request = point.request
    if request.classifier != "svm" or request.estimator is not None or request.kernel == "linear":
        return False
    return request.gamma is None and not request.tune and "C" not in point.setting


def choose_pairs(
    fields: ProtocolFields, context: Context, points: Sequence[Point]
) -> tuple[list[Point], list[pd.DataFrame]]:
    """Give the points of one setting and one kind of session the pair of best mean validation score.

    Parameters
    ----------
    fields : ProtocolFields
        `kind` names the session key, and `grid_step` spaces the pairs that are tried.
    context : Context
        Runs the grids.
    points : sequence of Point
        Those that need no pair are returned unchanged.

    Returns
    -------
    points : list of Point
        In the same order, with C and gamma set.
    grids : list of DataFrame
        For each kind, the mean validation score of every pair.
    """

    def kind_of(point: Point) -> str:
        return ", ".join(filter(None, [key_text(point.source, fields.kind or ""), point.setting_text]))

    def grid_request(point: Point) -> SvmGrid:
        ranges = svm_grid(point.request.features, fields.grid_step)
        request: SvmGrid = point.request.recast(SvmGrid, validation="validate", **ranges)
        return request

    tuned, scores = list(filter(needs_pair, points)), defaultdict(list)
    for point, result in zip(tuned, context.run_each(list(map(grid_request, tuned))), strict=True):
        if not isinstance(result, InputError):  # the point's own run reports the error
            scores[kind_of(point)].append(result.table)
    best_pairs, grids = {}, []
    for kind, tables in scores.items():
        mean = pd.concat(tables).groupby(["C", "gamma"], as_index=False)["score"].mean()
        best = int(mean["score"].idxmax())
        best_pairs[kind] = mean.loc[best, ["C", "gamma"]].to_dict()
        grids.append(mean.assign(kind=kind or "all", chosen=mean.index == best, sessions=len(tables)))

    def with_pair(point: Point) -> Point:
        return replace(point, request=point.request.replace(**best_pairs.get(kind_of(point), {})))

    return [with_pair(point) if needs_pair(point) else point for point in points], grids
