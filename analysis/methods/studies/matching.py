"""Making the two sides of a pair comparable: the same classes, units and number of training examples."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from ...core.context import Context
from ...core.folds import check_classes
from ...core.problem.design import session_design
from ...core.problem.trials import decoded_trials
from ...core.trials import saved_view
from ...data.session import Session, find_column
from ...data.silences import lost_units
from ...errors import InputError
from ...features.filters import Value, chosen_units, held_values
from ...text import as_text, counted, listing
from ..population.decode import Decode
from .equalising import few_examples_notes

_lost_by_session: WeakKeyDictionary[Session, set[str]] = WeakKeyDictionary()


def check_side(request: Decode, context: Context) -> None:
    """Refuse a side that cannot be decoded with any partner.

    A rare class is not refused: if the partner lacks it, it is left out of both sides.
    """
    side = _without_absent_values(request.resolve(context.about(request.data)))
    selection = decoded_trials(side, side.data.load())
    if len(selection.classes) < 2 and not side.regresses:
        check_classes(selection)


def match_sides(
    requests: Sequence[Decode], context: Context, keep_lost_units: bool = False
) -> tuple[list[Decode], list[str]]:
    """Give two decodings the same classes, units and number of training examples per class.

    Parameters
    ----------
    requests : sequence of Decode
        The two sides, each of one session or block.
    context : Context
        The context of their study.
    keep_lost_units : bool
        By default, a unit that is lost on either side is left out of both.

    Returns
    -------
    sides : list of Decode
        Resolved and matched.
    notes : list of str
        What the matching left out.

    Raises
    ------
    InputError
        If the sides share no unit, or fewer than two classes.
    """
    sides = [request.resolve(context.about(request.data)) for request in requests]
    asked = _with_both_saved_views(requests, sides)
    if any(request is not given for request, given in zip(asked, requests, strict=True)):
        sides = [request.resolve(context.about(request.data)) for request in asked]
    sides = [_without_absent_values(side) for side in sides]
    sessions, notes = [side.data.load() for side in sides], _absent_from_both_notes(asked[0], sides)
    if not keep_lost_units and sides[0].reads_spikes:
        sides = _without_lost_units(sides, sessions, notes)
    # Leaving out classes or units can change which others were recorded throughout, so repeat until stable.
    while True:
        chosen = [decoded_trials(side, session) for side, session in zip(sides, sessions, strict=True)]
        found = {"units": [selection.unit_ids.tolist() for selection in chosen]}
        if sides[0].split is None:
            found["classes"] = [list(selection.classes) for selection in chosen]
        changes = {name: _in_common(name, a, b, notes) for name, (a, b) in found.items() if _differ(a, b)}
        if not changes:
            break
        sides = [side.replace(**changes) for side in sides]
    fewest = min(
        session_design(side, selection).fewest_training for side, selection in zip(sides, chosen, strict=True)
    )
    notes += few_examples_notes(fewest)
    return [side.replace(train_per_class=max(fewest, 1)) for side in sides], notes


def _lost_ids(session: Session) -> set[str]:
    """Finding them takes longer than decoding, so they are kept for as long as the session is loaded."""
    if session not in _lost_by_session:
        _lost_by_session[session] = set(map(as_text, session.unit_ids[lost_units(session)].tolist()))
    return _lost_by_session[session]


def _without_lost_units(sides: list[Decode], sessions: Sequence[Session], notes: list[str]) -> list[Decode]:
    """A unit that fell silent would lower the score of the later side only. They are named in `notes`."""
    lost = _lost_ids(sessions[0]) | _lost_ids(sessions[1])
    if not lost:
        return sides
    chosen = [
        [as_text(unit) for unit in session.unit_ids[chosen_units(session.units, side.units)].tolist()]
        for side, session in zip(sides, sessions, strict=True)
    ]
    if not (gone := [unit for unit in dict.fromkeys(chosen[0] + chosen[1]) if unit in lost]):
        return sides
    kept = [[unit for unit in units if unit not in lost] for units in chosen]
    if not all(kept):
        raise InputError("every unit is lost on one side of the pair. To decode them, set `keep_lost_units`.")
    notes.append(f"Left out of both sides {counted(len(gone), 'unit')} lost on one of them: {listing(gone)}.")
    return [side.replace(units=units) for side, units in zip(sides, kept, strict=True)]


def _with_both_saved_views(requests: Sequence[Decode], resolved: Sequence[Decode]) -> Sequence[Decode]:
    """A field that one session's saved view sets, such as a filter or bin, is set on both sides."""
    saved_names = {name for side in resolved for name in saved_view(side.data.meta, side.analysis)}
    for side in resolved:
        saved = {name: value for name, value in side if name in saved_names}
        requests = [request.filled(**saved) for request in requests]
    return requests


def _without_absent_values(side: Decode) -> Decode:
    """Without the listed units and classes that its session lacks, unless it lacks them all."""
    session, changes = side.data.load(), {}
    if side.units is not None and not isinstance(side.units, Mapping):
        changes["units"] = held_values(session.units["unit"], side.units) or side.units
    if side.classes is not None and side.label is not None:
        column = session.trials[find_column(session.trials, side.label, "label")]
        changes["classes"] = held_values(column, side.classes) or side.classes
    return side.replace(**changes) if changes else side


def _absent_from_both_notes(asked: Decode, sides: Sequence[Decode]) -> list[str]:
    notes = []
    for name in ("units", "classes"):
        if isinstance(listed := getattr(asked, name), Sequence):
            present = [value for side in sides for value in getattr(side, name) or ()]
            if absent := [value for value in listed if value not in present]:
                notes.append(f"Neither side has the {name} {listing(absent)}.")
    return notes


def _differ(first: Sequence[Value], second: Sequence[Value]) -> bool:
    return set(map(as_text, first)) != set(map(as_text, second))


def _in_common(name: str, first: Sequence[Value], second: Sequence[Value], notes: list[str]) -> list[str]:
    """The units or classes that both sides have. The others are named in `notes`."""
    texts = [[as_text(value) for value in values] for values in (first, second)]
    both = set(texts[0]) & set(texts[1])
    if len(both) < (2 if name == "classes" else 1):
        raise InputError(
            f"the pair has too few {name} in common ({listing(first, 4)} against {listing(second, 4)}). "
            "Name them alike on both sides."
        )
    notes.append(f"Left out {name} that only one side has: {listing(sorted(set(texts[0]) ^ set(texts[1])))}.")
    return [text for text in texts[0] if text in both]
