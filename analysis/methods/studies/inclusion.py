"""The rules by which Houck (2012) admitted a session."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.session import Session
from ...decoding.metrics import peirce
from ...errors import InputError
from ...features.behaviour import response_column, true_class_column
from ...features.selection import select
from ...text import counted
from ..units.rules import DRIVEN_MS, driven_units


def confusion_of(true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The confusion counts [true, predicted], over the values that occur in either array."""
    codes, classes = pd.factorize(np.concatenate([true, predicted]))
    flat_index = codes[: len(true)] * len(classes) + codes[len(true) :]
    return np.bincount(flat_index, minlength=len(classes) ** 2).reshape(len(classes), len(classes))


def behavioural_skill(session: Session) -> float | None:
    """The Peirce skill score of the animal's answers, if the session has them."""
    stimulus = true_class_column(session)
    if stimulus is None:
        return None
    true, answers = session.trials[stimulus], session.trials[response_column(session)]
    both = ~(true.array.isna() | answers.array.isna())
    return (
        float(peirce(confusion_of(true.to_numpy()[both], answers.to_numpy()[both]))) if both.any() else None
    )


@dataclass(frozen=True)
class Inclusion:
    """The least that a session needs. The rules on stimuli and skill apply to behaving sessions only."""

    min_stimuli: int = 200
    min_skill: float = 0.5
    min_driven: int = 1
    deviations: float = 2.0

    def reasons(self, session: Session) -> list[str]:
        """Why the session is excluded, as clauses; none if it is admitted."""
        context = str(session.meta.get("context", "")).strip().casefold()
        behaving = context == "behaving" or (context != "passive" and response_column(session) is not None)
        return [*(self._of_behaviour(session) if behaving else ()), *self._of_channels(session)]

    def _of_behaviour(self, session: Session) -> list[str]:
        reasons, skill = [], behavioural_skill(session)
        if len(session.trials) < self.min_stimuli:
            stimuli = counted(len(session.trials), "stimulus", "stimuli")
            reasons.append(f"it has {stimuli}, fewer than {self.min_stimuli}")
        if skill is None and self.min_skill >= 0:
            reasons.append("it has no response column with a label's classes, so its skill is unknown")
        elif skill is not None and skill <= self.min_skill:
            reasons.append(f"the animal's skill score is {skill:.3f}, not above {self.min_skill:g}")
        return reasons

    def _of_channels(self, session: Session) -> list[str]:
        if not self.min_driven:
            return []
        try:
            selection = select(session).recorded_over(-DRIVEN_MS, DRIVEN_MS)
            driven = int(driven_units(selection, "peak", deviations=self.deviations)["driven"].sum())
        except InputError:
            return [f"it has no spikes from {DRIVEN_MS:g} ms before onset to find driven channels by"]
        enough = driven >= self.min_driven
        return [] if enough else [f"it has {counted(driven, 'driven channel')}, fewer than {self.min_driven}"]
