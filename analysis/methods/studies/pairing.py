"""Pairs of recordings that differ in a context: blocks of one session, or sessions of one day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.sessions import SessionLog, key_text
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...features.filters import Value, matching_rows
from ...text import as_text


@dataclass(frozen=True)
class Side:
    """A session, or with `where` its blocks of one context."""

    source: Source
    where: dict[str, list[Value]]


def _spelling(value: object) -> str:
    return as_text(value).strip().casefold()


def _sides(source: Source, session: Session, key: str, arms: Sequence[object]) -> list[Side | None]:
    """The session's side in each arm, if any: from the trials column `key`, or else from the session key."""
    if (column := session.role(key)) is not None:
        present = session.coded(column)[0]
        kept = [[value for value in present if _spelling(value) == _spelling(arm)] for arm in arms]
        if any(kept):
            return [Side(source, {column: values}) if values else None for values in kept]
    return [Side(source, {}) if _spelling(key_text(source, key)) == _spelling(arm) else None for arm in arms]


def earlier_side(first: Side, second: Side) -> int | None:
    """0 or 1, if that side's trials all precede the other's; None if they mix, or the order is unknown."""
    one, other = (_places(side, by_row=first.source is second.source) for side in (first, second))
    if not len(one) or not len(other):
        return None
    return 0 if one.max() < other.min() else 1 if other.max() < one.min() else None


def _places(side: Side, by_row: bool) -> np.ndarray:
    """A side's rows, or its onsets. Those of two sessions overlap unless they share a clock."""
    session = side.source.load()
    rows = np.flatnonzero(matching_rows(session.trials, side.where, "where") & session.ordered)
    return rows if by_row else pd.Series(session.event_seconds("onset")[rows]).dropna().to_numpy()


def pairs_by_task(sources: Iterable[Source], key: str) -> bool:
    """Whether partners must share their `task`. They need not if each task occurs in one arm only."""
    values = defaultdict[str, set[str]](set)
    for source in sources:
        values[key_text(source, "task")].add(key_text(source, key))
    return any(len(own) > 1 or "" in own for task, own in values.items() if task)


def find_pairs(
    sessions: Iterable[tuple[Source, Session]],
    key: str,
    arms: Sequence[object],
    log: SessionLog,
    check: Callable[[Side], None],
    by_task: bool,
) -> list[tuple[Side, Side]]:
    """Pair the blocks of one session, or the sessions of one subject and day, in their order.

    Parameters
    ----------
    sessions : iterable of (Source, Session)
        The candidates.
    key : str
        The session key or trials column that the arms differ in.
    arms : sequence
        Its two values.
    log : SessionLog
        Is told why each unpaired session is left out.
    check : callable
        Raises `InputError` for a side that cannot be decoded. Such a side is left out before pairing, so that
        it takes no other session's partner.
    by_task : bool
        Whether sessions that name different tasks are kept from pairing.

    Returns
    -------
    list of (Side, Side)
        In the order of `arms`.
    """
    names = [as_text(arm) for arm in arms]
    pairs, days = [], defaultdict[tuple[str, ...], tuple[list[Side], list[Side]]](lambda: ([], []))
    shared = [name for name in ("subject", "date") if name != key]
    refused = set[tuple[tuple[str, ...], int]]()
    for source, session in sessions:
        first, second = _sides(source, session, key, arms)
        day = tuple(key_text(source, name) for name in shared)
        try:
            for each in filter(None, (first, second)):
                check(each)
        except InputError as error:
            log.leave_out(source, error)
            refused.add((day, first is None))
            continue
        if first and second:
            pairs.append((first, second))
        elif not (side := first or second):
            log.leave_out(source, f"its {key} is neither {names[0]} nor {names[1]}. Set it in session.toml.")
        elif not all(day):
            log.leave_out(
                source, f"it has no {' or '.join(shared)} to be paired by. Set them in session.toml."
            )
        else:
            days[day][side is second].append(side)
    for day, sides in days.items():
        had_sessions = [bool(each) for each in sides]
        pairs += _pair_up(*sides, by_task=by_task)
        for arm, other in ((0, 1), (1, 0)):
            why = ""
            if had_sessions[other]:
                why = " is left, as they pair by task and then by name"
            elif (day, other) in refused:
                why = " can be used"
            for side in sides[arm]:
                log.leave_out(side.source, f"no {names[other]} session for this subject and day{why}.")
    if not pairs:
        raise log.nothing_left(
            f"This needs a {names[0]} and a {names[1]} session of one subject and day, or blocks of one "
            f"session marked by a {key} column."
        )
    return pairs


def _pair_up(firsts: list[Side], seconds: list[Side], by_task: bool) -> list[tuple[Side, Side]]:
    """The pairs, which are removed from the two lists."""
    pairs = []
    for first in list(firsts):
        task = key_text(first.source, "task") if by_task else ""
        fitting = (side for side in seconds if not task or key_text(side.source, "task") in (task, ""))
        if (second := next(fitting, None)) is not None:
            pairs.append((first, second))
            firsts.remove(first)
            seconds.remove(second)
    return pairs
