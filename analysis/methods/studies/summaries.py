"""Tables of scores over sessions: a session's row, means with their intervals, and a two-way ANOVA."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.fields.study import StudyFields
from ...core.result import Result
from ...core.sessions import group_of, key_text
from ...data.study import Source
from ...stats import anova
from ...stats.paired import t_interval

Interval = Callable[[np.ndarray], tuple[float, float]]


def session_columns(fields: StudyFields, source: Source) -> dict[str, str]:
    """The columns that say which session, and which group, a row belongs to."""
    keys = {key: key_text(source, key) for key in ("subject", "date", "context")}
    return {"session": source.short_name, **keys, "group": group_of(fields, source)}


def score_row(fields: StudyFields, source: Source, decoded: Result[Any]) -> dict[str, Any]:
    """A session's row: its score, chance level, p and sizes, from the Result of `decode`."""
    row = dict(zip(decoded.table.columns.tolist(), decoded.table.to_numpy()[0], strict=True))
    scores = {name: row[name] for name in ("score", "chance", "p")}
    sizes = {name: decoded.facts[name] for name in ("trials", "units", "train_per_class")}
    return {**session_columns(fields, source), **scores, **sizes}


def mean_scores(points: pd.DataFrame, keys: Sequence[str], interval: Interval = t_interval) -> pd.DataFrame:
    """The mean score over sessions for each combination of `keys`, with its 95% interval.

    A session with several scores in a combination counts once, by their mean. If it is the only session, the
    interval is over those scores.

    Parameters
    ----------
    points : DataFrame
        With the columns `session`, `score` and `keys`.
    keys : sequence of str
        The columns to group by. A missing value makes a group too.
    interval : callable
        From values to the ends of their mean's interval.

    Returns
    -------
    DataFrame
        The `keys`, `score`, `low`, `high` and `sessions`, in order of first appearance.
    """
    columns = {key: points[key].array for key in keys}
    combination = np.zeros(len(points), np.int64)
    for column in columns.values():
        value_index = pd.factorize(column, use_na_sentinel=False)[0]
        combination = pd.factorize(combination * len(points) + value_index)[0]
    session, scores = pd.factorize(points["session"])[0], points["score"].to_numpy(np.float64)
    rows, firsts = [], np.unique(combination, return_index=True)[1]
    for members in np.split(np.argsort(combination, kind="stable"), np.cumsum(np.bincount(combination)))[:-1]:
        session_index = np.unique(session[members], return_inverse=True)[1]
        means = np.bincount(session_index, scores[members]) / np.bincount(session_index)
        rows.append((means.mean(), *interval(means if len(means) > 1 else scores[members]), len(means)))
    score, low, high, sessions = np.reshape(rows, (-1, 4)).T
    summary = {"score": score, "low": low, "high": high, "sessions": sessions.astype(np.int64)}
    return pd.DataFrame({key: column.take(firsts) for key, column in columns.items()} | summary)


def anova_tables(points: pd.DataFrame, first: str, second: str) -> dict[str, pd.DataFrame]:
    """A two-way ANOVA over sessions, and the t tests that follow it.

    Parameters
    ----------
    points : DataFrame
        With the columns `session`, `group`, `score` and the two factors.
    first, second : str
        The factors. Each group is tested on its own, unless `second` is "group".

    Returns
    -------
    dict of str to DataFrame
        `anova` and `follow_ups`; empty if no group can be tested.
    """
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
