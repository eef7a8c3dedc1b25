"""Training on one session and testing on another that has the same units."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.decoding import DecodingRequest
from ...data.session import Session
from ...decoding.design import SessionDesign
from ...decoding.folds import Folds
from ...decoding.pseudo import joint_nulls
from ...errors import InputError
from ...features.matrix import Features
from ...features.selection import Selection
from ...stats.nulls import Nulls
from ...text import as_text, counted, listing


def join_sessions(
    request: DecodingRequest, train: Session, test: Session, read: Callable[[Selection], Features]
) -> tuple[Features, SessionDesign, Nulls, dict[str, Any], list[str], Selection]:
    """The features, design, nulls, facts and notes of both sessions' trials, and those that train."""
    subjects = [as_text(session.meta["subject"]) for session in (train, test) if "subject" in session.meta]
    if len(set(subjects)) > 1:
        raise InputError(
            f"test_session: the sessions are of {subjects[0]} and of {subjects[1]}, so their units are not "
            "the same. Choose two of one subject."
        )
    sides = (
        request.replace(test_where=request.train_where, score_label=None),
        request.replace(train_where=request.test_where),
    )
    first, second = _in_common(sides[0].decoded_trials(train), sides[1].decoded_trials(test), request.split)
    features = _stacked(read(first), read(second), first)
    training, testing = sides[0].design(first), sides[1].design(second)
    sizes = [len(first.rows), len(second.rows)]
    side = np.repeat([0, 1], sizes)

    def joined(ours: np.ndarray | None, theirs: np.ndarray | None) -> np.ndarray | None:
        return None if ours is None or theirs is None else np.r_[ours, theirs]

    repeats = (request.repeats or 1) if request.sampling().subsample or request.shuffle_noise else 1
    design = SessionDesign(
        np.r_[training.labels, testing.labels],
        training.classes,
        Folds(np.tile(side, (repeats, 1)), "column"),
        side == 0,
        np.r_[np.zeros(sizes[0], bool), testing.testable],
        replace(request.sampling(), validation="none"),
        joined(training.labels, testing.truth),
        joined(training.strata, testing.strata),
        None if training.groups is None else np.r_[training.groups, np.zeros(sizes[1], np.int64)],
        shuffled_units=features.units if request.shuffle_noise else None,
    )
    nulls = [
        sides[0].design_nulls(first, training),
        sides[1].replace(seed=request.seed ^ 1).design_nulls(second, testing),
    ]
    facts = {**second.facts(), "training_trials": sizes[0]}
    notes = [
        f"Trained on {counted(sizes[0], 'trial')} of {train.name}, and tested on those of {test.name}. Units "
        "and channels of the same id are taken to be the same.",
        *(f"{each.session.name}: {note}" for each in (first, second) for note in each.notes),
    ]
    return features, design, joint_nulls(nulls, sizes), facts, notes, first


def _in_common(first: Selection, second: Selection, split: object) -> tuple[Selection, Selection]:
    """With the classes that both have, and the units that both have in the same order."""
    if split is None:  # else there are two classes on each side, each cut at its session's own value
        shared = [name for name in first.classes if name in second.classes]
        if len(shared) < min(2, len(first.classes)):
            raise InputError(
                f"test_session: it has the classes {listing(second.classes)}, and the training session has "
                f"{listing(first.classes)}. Choose sessions, or a label, with two in common."
            )
        first, second = (
            each.keep_trials(
                np.array([name in shared for name in each.classes])[each.codes],
                "of a class that the other session lacks",
            )
            for each in (first, second)
        )
    if getattr(first, "channels", None) != getattr(second, "channels", None):
        raise InputError("channels: the sessions have different LFP channels. List those that both have.")
    ours, theirs = ([as_text(unit) for unit in each.unit_ids.tolist()] for each in (first, second))
    if ours and not set(ours) & set(theirs):
        raise InputError(
            "test_session: it shares no unit id with the training session. Choose one that does."
        )
    first = first.keep_units(np.isin(ours, theirs), "that the other session lacks")
    second = second.keep_units(np.isin(theirs, ours), "that the other session lacks")
    place = {as_text(unit): index for index, unit in enumerate(second.unit_ids.tolist())}
    order = [place[as_text(unit)] for unit in first.unit_ids.tolist()]
    return first, replace(second, units=second.units[order], observed=second.observed[:, order])


def _stacked(first: Features, second: Features, training: Selection) -> Features:
    """A unit that never fires in one of the sessions is no feature there, and so goes from both."""
    ours, theirs = np.isin(first.units, second.units), np.isin(second.units, first.units)
    if not ours.any() or not np.array_equal(first.units[ours], second.units[theirs]):
        raise InputError(
            "test_session: its features do not match the training session's. Choose sessions in which the "
            "same units fire, and whose LFP has the same sampling rate."
        )
    silent = training.unit_ids[np.setxor1d(first.units, second.units)]
    notes = [f"Left out units that are silent in one session: {listing(silent)}."] * bool(len(silent))
    values = np.concatenate([first.values[..., ours], second.values[..., theirs]], axis=1)
    return Features(values, first.units[ours], first.are_counts, notes=(*first.notes, *notes))
