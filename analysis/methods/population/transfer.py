"""Training on one session and testing on another that has the same units."""

from dataclasses import replace

import numpy as np

from ...core.fields.decoding import DecodingRequest
from ...core.problem.conditions import with_matched_means
from ...core.problem.design import design_nulls, sampling_of, session_design
from ...core.problem.prepare import assemble, with_baseline
from ...core.problem.problem import Problem
from ...core.problem.reading import read_features
from ...core.problem.trials import decoded_trials
from ...data.session import Session
from ...decoding.design import SessionDesign
from ...decoding.folds import Folds
from ...decoding.pseudo import joint_nulls
from ...errors import InputError
from ...features.matrix import Features
from ...features.selection import Selection
from ...text import as_text, counted, listing


def prepare_transfer(request: DecodingRequest, train: Session, test: Session) -> Problem:
    """Make the Problem of training on all of one session, and testing on all of another.

    Parameters
    ----------
    request : DecodingRequest
        A resolved Request. Its `train_where` filters the first session, and its `test_where` the second.
    train, test : Session
        Sessions of one subject. Units of the same id are taken to be the same neuron.

    Returns
    -------
    Problem
        With the classes and units that both sessions have. A null permutes each session's labels apart.
    """
    subjects = [as_text(session.meta["subject"]) for session in (train, test) if "subject" in session.meta]
    if len(set(subjects)) > 1:
        raise InputError(
            f"test_session: the sessions are of {subjects[0]} and of {subjects[1]}, so their units are not "
            "the same. Choose two of one subject."
        )
    train_request = request.replace(test_where=request.train_where, score_label=None)
    test_request = request.replace(train_where=request.test_where)
    first, second = _in_common(
        decoded_trials(train_request, train), decoded_trials(test_request, test), request.split
    )
    features = _stacked(read_features(request, first), read_features(request, second), first)
    if request.match_means:
        is_tested = np.arange(features.values.shape[1]) >= len(first.rows)
        features = with_matched_means(features, np.r_[first.codes, second.codes], [is_tested])
    training, testing = session_design(train_request, first), session_design(test_request, second)
    design = _joint_design(request, training, testing, features)
    # Another seed for the second session, so that the two are not permuted alike.
    own_nulls = [
        design_nulls(train_request, first, training),
        design_nulls(test_request.replace(seed=request.seed ^ 1), second, testing),
    ]
    nulls = joint_nulls(own_nulls, [len(first.rows), len(second.rows)])
    facts = {**second.facts(), "training_trials": len(first.rows), "is_transfer": True}
    notes = [
        f"Trained on {counted(len(first.rows), 'trial')} of {train.name}, and tested on those of "
        f"{test.name}. Units and channels of the same id are taken to be the same.",
        *(f"{each.session.name}: {note}" for each in (first, second) for note in each.notes),
    ]
    return assemble(request, with_baseline(request, features, first), design, nulls, facts, notes)


def _joint_design(
    request: DecodingRequest, training: SessionDesign, testing: SessionDesign, features: Features
) -> SessionDesign:
    """A design of two folds, one a session, in which only the first trains and only the second is tested."""

    def joined(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
        return None if first is None or second is None else np.r_[first, second]

    train_count, test_count = len(training.labels), len(testing.labels)
    fold = np.repeat([0, 1], [train_count, test_count])
    repeats = (request.repeats or 1) if request.subsamples or request.shuffle_noise else 1
    return SessionDesign(
        np.r_[training.labels, testing.labels],
        training.classes,
        Folds(np.tile(fold, (repeats, 1)), "column"),
        fold == 0,
        np.r_[np.zeros(train_count, bool), testing.testable],
        replace(sampling_of(request), validation="none"),
        joined(training.labels, testing.truth),
        joined(training.strata, testing.strata),
        joined(training.groups, np.zeros(test_count, np.int64)),
        shuffled_units=features.units if request.shuffle_noise else None,
    )


def _in_common(first: Selection, second: Selection, split: object) -> tuple[Selection, Selection]:
    """Both selections, reduced to their shared classes and units, with the units in the same order."""
    if split is None:  # a split gives each session two classes, cut at its own value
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
    """The trials of both sessions, without the units that never fire in one of them."""
    ours, theirs = np.isin(first.units, second.units), np.isin(second.units, first.units)
    if not ours.any() or not np.array_equal(first.units[ours], second.units[theirs]):
        raise InputError(
            "test_session: its features do not match the training session's. Choose sessions in which the "
            "same units fire, and whose LFP has the same sampling rate."
        )
    silent = training.unit_ids[np.setxor1d(first.units, second.units)]
    notes = [f"Left out units that are silent in one session: {listing(silent)}."] if len(silent) else []
    values = np.concatenate([first.values[..., ours], second.values[..., theirs]], axis=1)
    return Features(values, first.units[ours], first.are_counts, notes=(*first.notes, *notes))
