"""From the fold fields to a session's folds, and to the nulls that go with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.session import Session, find_column
from ..decoding.design import combine
from ..decoding.folds import Folds, make_folds
from ..errors import InputError
from ..features.selection import Selection
from ..stats.nulls import Nulls, make_nulls
from ..text import as_text, counted
from .fields.folds import FOLDS, FoldFields

MOST_CLASSES = 200


def resolved_folds(fields: FoldFields, session: Session) -> dict[str, Any]:
    """The values of `folds` and `fold_scheme`, with their defaults filled in."""
    folds = FOLDS if fields.folds is None else fields.folds
    return {
        "folds": int(folds) if isinstance(folds, str) and folds.isdecimal() else folds,
        "fold_scheme": fields.fold_scheme or ("contiguous" if session.ordered else "stratified"),
    }


def trial_groups(selection: Selection, group_by: str | None = None) -> np.ndarray | None:
    """Each trial's group as an integer, if there are groups. A trial with none is a group of its own."""
    session = selection.session
    name = group_by or session.role("group")
    if name is None:
        return None
    groups = session.coded(find_column(session.trials, name, "group_by"))[1][selection.rows]
    return np.where(groups < 0, groups.max() + 1 + np.arange(len(groups)), groups)


def check_classes(selection: Selection) -> None:
    """Refuse a label with one class, or with too many."""
    if len(selection.classes) < 2:
        raise InputError(
            f"label: every chosen trial has {selection.label} '{as_text(selection.classes[0])}', and one "
            "class cannot be decoded. Keep more classes or trials, or choose another label."
        )
    if len(selection.classes) > MOST_CLASSES:
        raise InputError(
            f"label: '{selection.label}' has {counted(len(selection.classes), 'value')}, and at most "
            f"{MOST_CLASSES} classes can be decoded. Choose some with classes, or use split."
        )


def assign_folds(
    fields: FoldFields, selection: Selection, seed: int, trainable: np.ndarray | None = None, repeats: int = 1
) -> Folds:
    """The fold of each selected trial. `trainable` is bool [trial]: every training set needs each class."""
    return make_folds(
        selection.codes,
        selection.classes,
        selection.column(fields.folds, "folds") if isinstance(fields.folds, str) else fields.folds or FOLDS,
        fields.fold_scheme or "contiguous",
        groups=trial_groups(selection, fields.group_by),
        trainable=trainable,
        repeats=repeats,
        seed=seed,
    )


def label_nulls(
    selection: Selection,
    permutations: int | None,
    seed: int,
    *,
    group_by: str | None = None,
    codes: np.ndarray | None = None,
    alike: Sequence[np.ndarray] = (),
    fixed_folds: Folds | None = None,
) -> Nulls:
    """The drift-safe rearrangements of a selection's classes, or of other `codes` [trial].

    Parameters
    ----------
    selection : Selection
        The trials, in recorded order if that is known.
    permutations : int or None
        How many for each null; 0 or None for no test.
    seed : int
    group_by : str, optional
        A trials column whose groups move whole, if the label is constant in them.
    codes : int array [trial], optional
        Class indices to use in place of the selection's.
    alike : sequence of arrays [trial]
        Labels move only among trials that agree in every one of these.
    fixed_folds : Folds, optional
        Folds that every permutation reuses. If they are stratified and the order of trials is unknown, labels
        stay within their fold, so that it remains stratified. So do those of a periodic order.

    Returns
    -------
    Nulls
    """
    if not permutations:
        return Nulls({}, 0)
    ordered = selection.session.ordered
    if fixed_folds is not None and fixed_folds.follows_labels and not ordered:
        alike = [*alike, fixed_folds.index[0]]
    return make_nulls(
        selection.codes if codes is None else codes,
        permutations,
        seed,
        ordered=ordered,
        groups=trial_groups(selection, group_by),
        strata=combine(list(alike)) if alike else None,
        folds=None if fixed_folds is None else fixed_folds.index[0],
    )
