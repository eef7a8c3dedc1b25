"""Tables that sum up scores over sessions: means with their intervals, and a two-way ANOVA."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ...stats import anova
from ...stats.paired import t_interval

Interval = Callable[[np.ndarray], tuple[float, float]]


def mean_scores(points: pd.DataFrame, keys: Sequence[str], interval: Interval = t_interval) -> pd.DataFrame:
    """A row for each combination of `keys`: the mean over sessions, and its 95% interval.

    A session with several scores there counts once, by their mean. If it is the only session, the
    interval is over those scores.
    """
    columns = {key: points[key].array for key in keys}
    cell = np.zeros(len(points), np.int64)
    for column in columns.values():
        cell = pd.factorize(cell * len(cell) + pd.factorize(column, use_na_sentinel=False)[0])[0]
    session, scores = pd.factorize(points["session"])[0], points["score"].to_numpy(np.float64)
    rows, firsts = [], np.unique(cell, return_index=True)[1]
    for members in np.split(np.argsort(cell, kind="stable"), np.cumsum(np.bincount(cell)))[:-1]:
        own = np.unique(session[members], return_inverse=True)[1]
        means = np.bincount(own, scores[members]) / np.bincount(own)
        rows.append((means.mean(), *interval(means if len(means) > 1 else scores[members]), len(means)))
    score, low, high, sessions = np.reshape(rows, (-1, 4)).T
    summary = {"score": score, "low": low, "high": high, "sessions": sessions.astype(np.int64)}
    return pd.DataFrame({key: column.take(firsts) for key, column in columns.items()} | summary)


def anova_tables(points: pd.DataFrame, first: str, second: str) -> dict[str, pd.DataFrame]:
    """`anova` and `follow_ups`, for each group unless groups are the second factor; none if untestable."""
    effects, follow_ups = [], []
    parts = [("all", points)] if second == "group" else points.groupby("group", sort=False)
    for group, part in parts:
        means = part.groupby(["session", first, second], sort=False)["score"].mean()
        scores = anova.complete_sessions(means.rename_axis(["session", "first", "second"]).reset_index())
        if not anova.is_testable(scores):
            continue
        table = anova.two_way_anova(scores).assign(effect=[first, second, f"{first} × {second}"])
        effects.append(table.assign(sessions=scores["session"].nunique(), group=group))
        follow_ups.append(anova.follow_ups(scores).rename(columns={"first": first}).assign(group=group))
    named = {"anova": effects, "follow_ups": follow_ups}
    return {name: pd.concat(tables, ignore_index=True) for name, tables in named.items() if tables}
