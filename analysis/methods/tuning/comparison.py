"""Whether two groups of units differ, with the subject as the replicate wherever there are enough."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.claims import Evidence
from ...stats.paired import t_test, welch_test
from .coding import FEWEST_SUBJECTS
from .responses import Responses

_FEWEST_REPLICATES = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    """A value of each unit, averaged within each replicate: a subject, a session or the unit itself."""

    over: str
    means: dict[str, pd.Series]  # for each group, by replicate
    subjects: int
    sessions: int

    @classmethod
    def of(cls, responses: Responses, values: pd.Series) -> "Comparison":
        """From `values` by row of the units. Under three subjects give way to sessions, and so on."""
        units = responses.units.assign(subject=responses.subjects, unit=responses.units.index, value=values)
        units = units.loc[values.index]
        subjects, sessions = len(set(units["subject"]) - {""}), units["session"].nunique()
        over = (
            "subject"
            if subjects >= FEWEST_SUBJECTS
            else "session"
            if sessions >= _FEWEST_REPLICATES
            else "unit"
        )
        means = {
            str(group): own.groupby(over)["value"].mean() for group, own in units.groupby("group", sort=False)
        }
        return cls(over, means, subjects, sessions)

    @property
    def scope(self) -> str:
        """The end of a sentence, which says how far a difference holds."""
        if self.over == "subject":
            return f"over {self.subjects} subjects"
        if self.over == "unit":
            return "in this session" if self.sessions == 1 else "in these two sessions"
        return ("in these sessions", "in this animal", "in these two animals")[self.subjects]

    def evidence(self, first: str, second: str) -> Evidence:
        """Two-sided: a paired t test if the groups share three replicates, and Welch's otherwise."""
        differences = (self.means[first] - self.means[second]).dropna().to_numpy()
        if len(differences) >= _FEWEST_REPLICATES:
            return Evidence(t_test(differences)[1])
        one, other = (self.means[group].to_numpy(np.float64) for group in (first, second))
        if min(len(one), len(other)) < 2:
            return Evidence(obstacle=f"a group with one {self.over} cannot be compared")
        return Evidence(welch_test(one, other)[1])
