"""What the animal did: which stimulus its answers are about, and when it starts to move."""

from dataclasses import replace

import numpy as np

from ..data.session import Session
from .defaults import default_label
from .filters import is_numeric

# The very fastest reactions are guesses, and one of them should not mark a whole curve.
_EARLY_SHARE = 0.05


def response_column(session: Session) -> str | None:
    """The column of the class that each answer implies, if the session holds any answers."""
    column = session.role("response")
    return column if column and session.coded(column)[0] else None


def true_class_column(session: Session) -> str | None:
    """The label that the answers are about: of those with their classes, the one they agree with most."""
    response = response_column(session)
    if response is None:
        return None
    answers, given = session.coded(response)

    def agreement(label: str) -> int:
        values, codes = session.coded(label)
        return int((np.array([*map(values.index, answers), -2])[given] == codes).sum())

    others = [label for label in session.labels if label not in (response, session.role("correct"))]
    fitting = [label for label in others if set(answers) <= set(session.coded(label)[0])]
    return max(fitting, key=agreement, default=None)


def stimulus_label(session: Session) -> str | None:
    """A default label that every session of a study may have: not the context, nor any behaviour."""
    if (answered := true_class_column(session)) is not None:
        return answered
    roles = [session.role(role) for role in ("context", "response", "correct", "reaction_ms", "position")]
    if (usual := default_label(session)) not in roles:
        return usual
    return default_label(
        replace(session, trials=session.trials.drop(columns=[name for name in roles if name]))
    )


def stated_reactions_ms(session: Session) -> np.ndarray:
    """The reaction-time column; NaN where a trial, or the session, has none."""
    column = session.role("reaction_ms")
    if column is None or not is_numeric(session.trials[column]):
        return np.full(len(session.trials), np.nan)
    return session.trials[column].to_numpy(np.float64, na_value=np.nan)


def reaction_times_ms(session: Session, align: str = "onset") -> np.ndarray:
    """When each reaction came after `align`: at the event `response_time`, or else so long after onset."""
    zero_s = session.event_seconds(align)
    if (event := session.role("response_time")) in session.events:
        return np.round(1000 * (session.event_seconds(str(event)) - zero_s), 6)
    return np.asarray(stated_reactions_ms(session) - 1000 * (zero_s - session.event_seconds("onset")))


def first_reactions_ms(session: Session, align: str, rows: np.ndarray) -> float | None:
    """The time after `align` by which 5% of the reactions on these trials have come, if there are any."""
    times = reaction_times_ms(session, align)[rows]
    times = times[np.isfinite(times)]
    return round(float(np.quantile(times, _EARLY_SHARE)), 1) if len(times) else None


def movement_note(first_reactions: float | None, stop_ms: float) -> list[str]:
    """A warning, if a range reaches into the reaction times."""
    if first_reactions is None or stop_ms <= first_reactions:
        return []
    return [f"Reactions begin at {first_reactions:.0f} ms; windows that end later may decode movement."]
