"""Tables of scores over sessions: a session's row, and means with their intervals."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.fields.study import StudyFields
from ...core.sessions import group_of, key_text
from ...data.study import Source
from ...stats.paired import t_interval
from .scores import Score, above_chance

Interval = Callable[[np.ndarray], tuple[float, float]]


def session_columns(fields: StudyFields, source: Source) -> dict[str, str]:
    """The columns that say which session, and which group, a row belongs to."""
    keys = {key: key_text(source, key) for key in ("subject", "date", "context")}
    return {"session": source.short_name, **keys, "group": group_of(fields, source)}


def score_columns(score: Score) -> dict[str, float]:
    return {"score": score.score, "chance": score.chance, "above_chance": score.above_chance}


def score_row(fields: StudyFields, source: Source, score: Score, facts: Mapping[str, Any]) -> dict[str, Any]:
    """A session's row: its score, chance level and p, and the sizes among its decoding's facts."""
    sizes = {name: facts[name] for name in ("trials", "units", "train_per_class")}
    return {**session_columns(fields, source), **score_columns(score), "p": score.p, **sizes}


def compared_column(points: pd.DataFrame) -> str:
    """The column in which rows can be compared: `score` only if they all have one chance level."""
    return "score" if points["chance"].nunique() <= 1 else "above_chance"


def mean_scores(
    points: pd.DataFrame, keys: Sequence[str], metric: str | None, interval: Interval = t_interval
) -> pd.DataFrame:
    """The mean score over sessions for each combination of `keys`, with its 95% interval.

    A session with several scores in a combination counts once, by their mean. If it is the only session, the
    interval is over those scores.

    Parameters
    ----------
    points : DataFrame
        With the columns `session`, `keys` and those of `score_columns`.
    keys : sequence of str
        The columns to group by. A missing value makes a group too.
    metric : str or None
        The score's name, unless it is among the `keys`. The interval stays within what it can be.
    interval : callable
        From values to the ends of their mean's interval.

    Returns
    -------
    DataFrame
        The `keys`, `score`, `low`, `high`, `sessions` and `above_chance`, in order of first appearance.
        Where chance levels differ, `above_low` and `above_high` are the interval of `above_chance`.
    """
    means = _means(points, keys, "score", interval)
    in_bits = np.asarray(means.get("metric", metric) == "information")
    # A score whose chance level is above zero is a share.
    is_share = _means(points, keys, "chance", lambda _: (0, 0))["score"].to_numpy() > 0
    highest = np.where(in_bits, np.inf, 1)
    lowest = np.where(is_share | in_bits, 0, np.where(means.get("metric", metric) == "r2", -np.inf, -1))
    means = means.assign(
        low=np.maximum(means["low"], np.minimum(lowest, means["score"])),
        high=np.minimum(means["high"], highest),
    )
    if compared_column(points) == "score":
        return means.assign(above_chance=above_chance(means["score"], points["chance"].max()))
    above = _means(points, keys, "above_chance", interval)
    return means.assign(
        above_chance=above["score"], above_low=above["low"], above_high=np.minimum(above["high"], highest)
    )


def _means(points: pd.DataFrame, keys: Sequence[str], measure: str, interval: Interval) -> pd.DataFrame:
    columns = {key: points[key].array for key in keys}
    combination = np.zeros(len(points), np.int64)
    for column in columns.values():
        value_index = pd.factorize(column, use_na_sentinel=False)[0]
        combination = pd.factorize(combination * len(points) + value_index)[0]
    session, scores = pd.factorize(points["session"])[0], points[measure].to_numpy(np.float64)
    rows, firsts = [], np.unique(combination, return_index=True)[1]
    for members in np.split(np.argsort(combination, kind="stable"), np.cumsum(np.bincount(combination)))[:-1]:
        session_index = np.unique(session[members], return_inverse=True)[1]
        means = np.bincount(session_index, scores[members]) / np.bincount(session_index)
        rows.append((means.mean(), *interval(means if len(means) > 1 else scores[members]), len(means)))
    score, low, high, sessions = np.reshape(rows, (-1, 4)).T
    summary = {"score": score, "low": low, "high": high, "sessions": sessions.astype(np.int64)}
    return pd.DataFrame({key: column.take(firsts) for key, column in columns.items()} | summary)
