"""One C and gamma for all sessions of a kind, as Houck (2012) chose them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from ...core.context import Context
from ...core.request import Request
from ...core.sessions import key_text
from ...errors import InputError
from .points import Point, Run


def is_open(point: Point) -> bool:
    """Whether the point is an SVM with a pair still to choose."""
    request = point.request
    if request.classifier != "svm" or request.estimator is not None or request.kernel == "linear":
        return False
    return request.gamma is None and not request.tune and "C" not in point.setting


def choose(
    context: Context, run: Run, points: Sequence[Point], key: str | None, grid: Callable[[Point], Request]
) -> list[Point]:
    """Points of one setting and one value of the session `key` get the pair of the best mean `grid` score."""

    def kind_of(point: Point) -> str:
        return ", ".join(filter(None, [key_text(point.source, key or ""), point.setting_text]))

    tuned, scores, best = list(filter(is_open, points)), defaultdict(list), {}
    for point, result in zip(tuned, context.run_each(list(map(grid, tuned))), strict=True):
        if not isinstance(result, InputError):  # the point's own run reports it
            scores[kind_of(point)].append(result.table)
    for kind, tables in scores.items():
        mean = pd.concat(tables).groupby(["C", "gamma"], as_index=False)["score"].mean()
        top = int(mean["score"].idxmax())
        best[kind] = mean.loc[top, ["C", "gamma"]].to_dict()
        run.grid.append(mean.assign(kind=kind or "all", chosen=mean.index == top, sessions=len(tables)))
    return [
        replace(point, request=point.request.replace(**best.get(kind_of(point), {})))
        if is_open(point)
        else point
        for point in points
    ]
