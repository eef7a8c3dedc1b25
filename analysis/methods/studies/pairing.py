"""Pairs of recordings that differ in a context, and what makes their scores comparable."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.context import Context
from ...core.decoding import DecodingRequest
from ...core.sessions import SessionLog, key_text
from ...core.trials import saved_view
from ...data.session import Session, find_column
from ...data.study import Source
from ...errors import InputError
from ...features.filters import Value, held_values
from ...text import as_text, counted, listing

_FEW_EXAMPLES = 5


@dataclass(frozen=True)
class Side:
    """A session, or with `where` its blocks of one context."""

    source: Source
    where: dict[str, list[Value]]


def _spelling(value: object) -> str:
    return as_text(value).strip().casefold()


def _sides(source: Source, session: Session, key: str, arms: Sequence[object]) -> list[Side | None]:
    """What the session has of each arm: by its trials column if that names one, and else by its key."""
    if (column := session.role(key)) is not None:
        present = session.coded(column)[0]
        kept = [[value for value in present if _spelling(value) == _spelling(arm)] for arm in arms]
        if any(kept):
            return [Side(source, {column: values}) if values else None for values in kept]
    return [Side(source, {}) if _spelling(key_text(source, key)) == _spelling(arm) else None for arm in arms]


def has_tasks(sources: Iterable[Source], key: str) -> bool:
    """Whether `task` sorts the pairs. Where no task has two values of `key`, it only describes the arms."""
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
    """Blocks of one session, or sessions of one subject, day and task. Several in a day pair in order.

    A side that `check` refuses is left out first, so that it takes no other session's partner.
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
        had = [bool(each) for each in sides]
        pairs += _pair_up(*sides, by_task=by_task)
        for arm, other in ((0, 1), (1, 0)):
            why = " is left, as they pair by task and then by name" if had[other] else ""
            why = why or " can be used" * ((day, other) in refused)
            for side in sides[arm]:
                log.leave_out(side.source, f"no {names[other]} session for this subject and day{why}.")
    if not pairs:
        raise log.nothing_left(
            f"This needs a {names[0]} and a {names[1]} session of one subject and day, or blocks of one "
            f"session marked by a {key} column."
        )
    return pairs


def _pair_up(firsts: list[Side], seconds: list[Side], by_task: bool) -> list[tuple[Side, Side]]:
    """Takes the pairs out of the two lists. Sessions that name different tasks are no pair."""
    pairs = []
    for first in list(firsts):
        task = key_text(first.source, "task") if by_task else ""
        fitting = (side for side in seconds if not task or key_text(side.source, "task") in (task, ""))
        if (second := next(fitting, None)) is not None:
            pairs.append((first, second))
            firsts.remove(first)
            seconds.remove(second)
    return pairs


def check_side(request: DecodingRequest, context: Context) -> None:
    """Refuse what no partner can mend. A rare class can be: the partner may lack it, and then both do."""
    side = _with_what_it_has(request.resolve(context.about(request.data)))
    selection = side.decoded_trials(side.data.load())
    if len(selection.classes) < 2 and not side.regresses:
        side.check_classes(selection)


def _with_what_it_has(side: DecodingRequest) -> DecodingRequest:
    """Without the listed units and classes that its session lacks, unless it lacks them all."""
    session, changes = side.data.load(), {}
    if side.units is not None and not isinstance(side.units, Mapping):
        changes["units"] = held_values(session.units["unit"], side.units) or side.units
    if side.classes is not None and side.label is not None:
        column = session.trials[find_column(session.trials, side.label, "label")]
        changes["classes"] = held_values(column, side.classes) or side.classes
    return side.replace(**changes) if changes else side


def _on_neither_side(asked: DecodingRequest, sides: Sequence[DecodingRequest]) -> list[str]:
    notes = []
    for name in ("units", "classes"):
        if isinstance(listed := getattr(asked, name), Sequence):
            held = [value for side in sides for value in getattr(side, name) or ()]
            if lacking := [value for value in listed if value not in held]:
                notes.append(f"Neither side has the {name} {listing(lacking)}.")
    return notes


def matched(requests: Sequence[DecodingRequest], context: Context) -> tuple[list[Any], list[str]]:
    """Two Requests with the same classes, units and training examples per class, and what that left out."""
    sides = [request.resolve(context.about(request.data)) for request in requests]
    # A filter or bin that one session's saved view sets holds for both.
    viewed = {name for side in sides for name in saved_view(side.data.meta, side.analysis)}
    alike = requests
    for side in sides:
        saved = {name: value for name, value in side if name in viewed}
        alike = [request.filled(**saved) for request in alike]
    if any(request is not given for request, given in zip(alike, requests, strict=True)):
        sides = [request.resolve(context.about(request.data)) for request in alike]
    sides = [_with_what_it_has(side) for side in sides]
    sessions, notes = [side.data.load() for side in sides], _on_neither_side(alike[0], sides)
    # Leaving out classes or units can change what else was recorded throughout, so go on until they agree.
    while True:
        chosen = [side.decoded_trials(session) for side, session in zip(sides, sessions, strict=True)]
        found = {"units": [selection.unit_ids.tolist() for selection in chosen]}
        if sides[0].split is None:
            found["classes"] = [list(selection.classes) for selection in chosen]
        changes = {name: _shared(name, a, b, notes) for name, (a, b) in found.items() if _differ(a, b)}
        if not changes:
            break
        sides = [side.replace(**changes) for side in sides]
    fewest = min(
        side.design(selection).fewest_training for side, selection in zip(sides, chosen, strict=True)
    )
    if fewest < _FEW_EXAMPLES:
        notes.append(
            f"The rarest class leaves {counted(fewest, 'training example')} of every class, so both scores "
            "may be low. Leave it out with classes, or keep more trials."
        )
    return [side.replace(train_per_class=max(fewest, 1)) for side in sides], notes


def _differ(first: Sequence[Value], second: Sequence[Value]) -> bool:
    return set(map(as_text, first)) != set(map(as_text, second))


def _shared(name: str, first: Sequence[Value], second: Sequence[Value], notes: list[str]) -> list[str]:
    texts = [[as_text(value) for value in values] for values in (first, second)]
    both = set(texts[0]) & set(texts[1])
    if len(both) < (2 if name == "classes" else 1):
        raise InputError(
            f"the pair has too few {name} in common ({listing(first, 4)} against {listing(second, 4)}). "
            "Name them alike on both sides."
        )
    notes.append(f"Left out {name} that only one side has: {listing(sorted(set(texts[0]) ^ set(texts[1])))}.")
    return [text for text in texts[0] if text in both]
