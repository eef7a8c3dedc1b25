"""From the sessions' time courses to the tables of an atlas."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...stats.claims import least_p
from ...stats.onsets import find_onset, sustained_runs
from ...stats.subjects import mean_over_subjects, resampled_means
from .fields import ALL_UNITS
from .significance import Row, Tested

_ENDS = (0.025, 0.975)


@dataclass(frozen=True, eq=False)
class Curve:
    """One session's time course of one row."""

    row: Row
    session: str
    subject: str
    block: str  # empty unless the session was split
    units: int
    trials: int
    chance: float
    scores: np.ndarray  # [window]


def group_name(row: Row) -> str:
    """Such as "V1", "V1, passive" or, with no groups of units, "passive"."""
    _, group, condition = row
    return group if not condition else condition if group == ALL_UNITS else f"{group}, {condition}"


def above_chance(score: Any, chance: Any) -> Any:
    """The share of the way from chance to 1, in which scores with different chance levels are compared."""
    return (score - chance) / (1 - chance)


def atlas_tables(
    curves: Sequence[Curve],
    windows: tuple[np.ndarray, np.ndarray],
    tested: Mapping[Row, Tested],
    seen: Mapping[Row, Mapping[str, np.ndarray]],
    seed: int | None,
) -> dict[str, pd.DataFrame]:
    """Average the sessions of each row.

    Parameters
    ----------
    curves : sequence of Curve
        In the order that the rows are to have.
    windows : two arrays [window]
        Their `start_ms` and `stop_ms`.
    tested : dict
        The test of each row that has one.
    seen : dict
        For such a row and each of its subjects, bool [window]: where that subject alone is significant.
    seed : int or None
        Of the resampling; None for no intervals.

    Returns
    -------
    dict of DataFrame
        `atlas` has a row for each label, group and window, `sessions` the same for each session, and `rows`
        one for each label and group.
    """
    by_row = defaultdict(list)
    for curve in curves:
        by_row[curve.row].append(curve)
    summaries, over_time = zip(
        *(_summarise(own, windows, tested.get(row), seen.get(row, {}), seed) for row, own in by_row.items()),
        strict=True,
    )
    rows, count = pd.DataFrame(summaries), len(windows[0])

    def by_window(table: pd.DataFrame, first: list[str], values: dict[str, Any]) -> pd.DataFrame:
        own = {name: column.array.repeat(count) for name, column in table.items()}
        edges = {"start_ms": np.tile(windows[0], len(table)), "stop_ms": np.tile(windows[1], len(table))}
        return pd.DataFrame({name: own.pop(name) for name in first} | edges | values | own)

    columns = {name: np.concatenate([own[name] for own in over_time]) for name in over_time[0]}
    sessions = pd.DataFrame(
        [
            (c.session, c.subject, c.row[0], group_name(c.row), c.chance, c.units, c.trials, c.block)
            for c in curves
        ],
        columns=["session", "subject", "label", "group", "chance", "units", "trials", "block"],
    )
    return {
        "atlas": by_window(rows[["label", "group", "sessions", "subjects"]], ["label", "group"], columns),
        "sessions": by_window(
            sessions, list(sessions.columns[:4]), {"score": np.concatenate([c.scores for c in curves])}
        ),
        "rows": rows,
    }


def _summarise(
    curves: list[Curve],
    windows: tuple[np.ndarray, np.ndarray],
    tested: Tested | None,
    seen: Mapping[str, np.ndarray],
    seed: int | None,
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A row's summary, and its columns over windows."""
    row, subjects = curves[0].row, np.array([curve.subject for curve in curves])
    scores, missing = np.array([curve.scores for curve in curves]), np.full(len(windows[0]), np.nan)
    score = mean_over_subjects(scores, subjects)
    chances = [curve.chance for curve in curves]
    chance = chances[0] if len(set(chances)) == 1 else float(mean_over_subjects(chances, subjects))
    p = missing if tested is None else tested.p
    onset_ms, onset_ends_ms, ends = find_onset(*windows, p).time_ms, [np.nan, np.nan], [missing, missing]
    if seed is not None and len(curves) > 1:
        resampled = resampled_means(scores, subjects, seed)
        ends = list(np.quantile(resampled, _ENDS, axis=0))
        if tested is not None and onset_ms is not None:
            onset_ends_ms = _onset_interval_ms(resampled > tested.threshold, windows, onset_ms)
    alone = np.reshape(list(seen.values()), (len(seen), len(score))).astype(bool)
    runs = sustained_runs(*windows, p)  # unlike an onset, one may start in the first window
    summary = {
        "label": row[0],
        "group": group_name(row),
        "units": sum(curve.units for curve in curves),
        "sessions": len(curves),
        "subjects": len(set(subjects)),
        "subjects_seen": int(alone.any(axis=1).sum()),
        "chance": chance,
        "peak": score.max(),
        "peak_ms": windows[1][score.argmax()],
        "sustained_from_ms": windows[1][runs[0, 0]] if len(runs) else np.nan,
        "onset_ms": np.nan if onset_ms is None else onset_ms,
        "onset_low_ms": onset_ends_ms[0],
        "onset_high_ms": onset_ends_ms[1],
        "p": least_p(p),
        "unit_group": row[1],
        "condition": row[2],
    }
    over_time = {
        "score": score,
        "chance": np.full(len(score), chance),
        "low": ends[0],
        "high": ends[1],
        "p": p,
    }
    return summary, {**over_time, "subjects_seen": alone.sum(axis=0)}


def _onset_interval_ms(
    passes: np.ndarray, windows: tuple[np.ndarray, np.ndarray], onset_ms: float
) -> list[float]:
    """The 95% interval of the onset, from where resampled means pass their threshold, [resample, window].

    An end is NaN if it lies outside the range: in the first window, or nowhere.
    """
    patterns, which = np.unique(np.packbits(passes, axis=1), axis=0, return_inverse=True)
    onsets_ms = np.empty(len(patterns))
    for index, pattern in enumerate(np.unpackbits(patterns, axis=1, count=passes.shape[1])):
        runs = sustained_runs(*windows, 1.0 - pattern)
        onsets_ms[index] = np.inf if not len(runs) else windows[1][runs[0, 0]] if runs[0, 0] else -np.inf
    low, high = np.quantile(onsets_ms[which.ravel()], _ENDS, method="inverted_cdf")
    return [end if np.isfinite(end) else np.nan for end in (min(low, onset_ms), max(high, onset_ms))]
