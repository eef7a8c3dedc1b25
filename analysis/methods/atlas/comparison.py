"""Testing one row of an atlas against another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.claims import Evidence
from ...stats.paired import t_interval, t_test, welch_test
from ...text import joined
from .rows import row_names
from .tables import above_chance

FEWEST_SUBJECTS = 3  # for subjects to be the replicates
_MOST_UNEQUAL = 1.25  # the ratio of units or trials up to which two rows count as matched


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two rows' scores above chance, [replicate, window]. If `is_paired`, their replicates correspond."""

    first: np.ndarray
    second: np.ndarray
    is_paired: bool
    sessions: int
    subjects: int
    obstacle: str = ""

    @property
    def difference(self) -> np.ndarray:
        """[window]: the first less the second."""
        return np.asarray(self.first.mean(axis=0) - self.second.mean(axis=0))

    def interval(self) -> np.ndarray:
        """[2, window]: the 95% interval of the difference by Student's t; NaN unless the rows are paired."""
        if not self.is_paired:
            return np.full((2, self.first.shape[1]), np.nan)
        return np.transpose([t_interval(window) for window in (self.first - self.second).T])

    def evidence(self, windows: np.ndarray | list[int]) -> Evidence:
        """The two-sided t test of the mean over these windows."""
        if self.obstacle:
            return Evidence(obstacle=self.obstacle)
        first, second = self.first[:, windows].mean(axis=1), self.second[:, windows].mean(axis=1)
        return Evidence((t_test(first - second) if self.is_paired else welch_test(first, second))[1])


def contrast(first: pd.DataFrame, second: pd.DataFrame, unit_count: int) -> Contrast:
    """Set two rows side by side: within the sessions that hold both, or else across sessions.

    Parameters
    ----------
    first, second : DataFrame
        Each row's part of the table `sessions`.
    unit_count : int
        The size of the sets that were decoded; 0 if each group was decoded whole.

    Returns
    -------
    Contrast
        Its replicates are subjects if there are three, and otherwise sessions.
    """
    shared = set(first["session"]) & set(second["session"])
    is_paired = len(shared) > 1 or len(shared) == len({*first["session"], *second["session"]})
    sides = [side[side["session"].isin(shared) == is_paired] for side in (first, second)]
    if not all(map(len, sides)):  # one row's only session holds the other too
        sides, is_paired = [side[side["session"].isin(shared)] for side in (first, second)], True
    subjects = min(side["subject"].nunique() for side in sides)
    replicate = "subject" if subjects >= FEWEST_SUBJECTS else "session"
    one, other = (_replicates(side, replicate) for side in sides)
    obstacle = ""
    if min(len(one), len(other)) < 2:
        obstacle = _too_few_sessions(first, second)
    elif not unit_count and _is_unequal(sides, "units"):
        obstacle = "unequal numbers of units cannot be compared"
    elif _is_unequal(sides, "trials"):
        obstacle = "unequal numbers of trials cannot be compared"
    both = pd.concat(sides)
    return Contrast(one, other, is_paired, both["session"].nunique(), both["subject"].nunique(), obstacle)


def after_event(stop_ms: np.ndarray) -> np.ndarray:
    """The windows over which rows are ranked: those that end after the event, or all if none does."""
    return np.flatnonzero(stop_ms > 0) if stop_ms[-1] > 0 else np.arange(len(stop_ms))


def _too_few_sessions(*sides: pd.DataFrame) -> str:
    """Names the rows at fault, since the study itself may have many sessions."""
    names = row_names([(side["label"].iloc[0], side["group"].iloc[0]) for side in sides])
    lone = [name for name, side in zip(names, sides, strict=True) if side["session"].nunique() == 1]
    verb = ("share", "has", "have")[len(lone)]
    return f"{joined(lone or names)} {verb} only one session, too few to test a difference"


def _replicates(side: pd.DataFrame, replicate: str) -> np.ndarray:
    scores = above_chance(side["score"], side["chance"])
    return np.asarray(scores.groupby([side[replicate], side["stop_ms"]]).mean().unstack())


def _is_unequal(sides: list[pd.DataFrame], column: str) -> bool:
    fewer, more = sorted(float(side[column].mean()) for side in sides)
    return more > _MOST_UNEQUAL * fewer
