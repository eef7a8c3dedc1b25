"""What the animal did: which stimulus its answers are about, and when it starts to move."""

from dataclasses import replace

import numpy as np

from ..data.session import Session
from .defaults import default_label
from .filters import is_numeric

# A quantile and not the minimum, because the very fastest reactions are anticipations.
_EARLY_SHARE = 0.05


def response_column(session: Session) -> str | None:
    """The name of the column with the subject's answers; None if the session has no answers."""
    column = session.role("response")
    return column if column and session.coded(column)[0] else None


def true_class_column(session: Session) -> str | None:
    """The label that holds the right answers.

    Parameters
    ----------
    session : Session
        The recording.

    Returns
    -------
    str or None
        Of the labels that have all the answers' values, the one that agrees with the answers most often.
    """
    response = response_column(session)
    if response is None:
        return None
    answers, given = session.coded(response)

    def agreement(label: str) -> int:
        values, codes = session.coded(label)
        # A missing answer has code -1, and so picks the -2, which matches no class.
        return int((np.array([*map(values.index, answers), -2])[given] == codes).sum())

    others = [label for label in session.labels if label not in (response, session.role("correct"))]
    fitting = [label for label in others if set(answers) <= set(session.coded(label)[0])]
    return max(fitting, key=agreement, default=None)


def stimulus_label(session: Session) -> str | None:
    """A default label that passive sessions can have too: neither the context nor any behaviour."""
    if (answered := true_class_column(session)) is not None:
        return answered
    roles = [session.role(role) for role in ("context", "response", "correct", "reaction_ms", "position")]
    if (usual := default_label(session)) not in roles:
        return usual
    other_columns = session.trials.drop(columns=[name for name in roles if name])
    return default_label(replace(session, trials=other_columns))


def stated_reactions_ms(session: Session) -> np.ndarray:
    """The reaction-time column; NaN where a trial, or the session, has none."""
    column = session.role("reaction_ms")
    if column is None or not is_numeric(session.trials[column]):
        return np.full(len(session.trials), np.nan)
    return session.trials[column].to_numpy(np.float64, na_value=np.nan)


def reaction_times_ms(session: Session, align: str = "onset") -> np.ndarray:
    """The time of each trial's reaction.

    It is the event `response_time` if the session has one, and otherwise onset plus the reaction-time column.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.

    Returns
    -------
    array [trial]
        Milliseconds after `align`; NaN where a trial has no reaction.
    """
    zero_s = session.event_seconds(align)
    if (event := session.role("response_time")) in session.events:
        return np.round(1000 * (session.event_seconds(str(event)) - zero_s), 6)
    return np.asarray(stated_reactions_ms(session) - 1000 * (zero_s - session.event_seconds("onset")))


def first_reactions_ms(session: Session, align: str, rows: np.ndarray) -> float | None:
    """The time by which 5% of the reactions have come.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.
    rows : int array
        The trials, as rows of `session.trials`.

    Returns
    -------
    float or None
        Milliseconds after `align`; None if these trials have no reactions.
    """
    times = reaction_times_ms(session, align)[rows]
    times = times[np.isfinite(times)]
    return round(float(np.quantile(times, _EARLY_SHARE)), 1) if len(times) else None


def movement_note(begin_ms: float | None, stop_ms: float) -> list[str]:
    """A warning if a range that stops at `stop_ms` includes reactions; otherwise an empty list."""
    if begin_ms is None or stop_ms <= begin_ms:
        return []
    if begin_ms < 0:
        return [f"Reactions begin {-begin_ms:,.0f} ms before the event; later windows may decode movement."]
    return [f"Reactions begin at {begin_ms:.0f} ms; windows that end later may decode movement."]
