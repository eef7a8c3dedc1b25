"""How one session's trials are used in a cross-validation, and how their labels are rearranged to test it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...decoding.design import Sampling, SessionDesign
from ...decoding.folds import assign
from ...errors import InputError
from ...features.labels import is_continuous, make_classes
from ...features.selection import Selection
from ...stats.nulls import Nulls
from ...text import listing
from ..fields.decoding import DecodingRequest
from ..folds import assign_folds, check_classes, label_nulls, trial_groups
from .trials import trial_conditions, trial_roles, trial_strata


def sampling_of(request: DecodingRequest) -> Sampling:
    return Sampling(request.subsamples, request.train_per_class, request.validation, request.seed)


def session_design(request: DecodingRequest, selection: Selection) -> SessionDesign:
    """Labels, folds, and which trials train and are tested. It needs no features, so it is cheap."""
    labels, classes = _labels(request, selection)
    trainable, testable = trial_roles(request, selection)
    truth, scorable = _truth(request, selection)
    repeats, groups = request.repeats or 1, trial_groups(selection, request.group_by)
    folds = assign_folds(request, selection, request.seed, trainable, repeats)
    if len(folds.index) < repeats and (request.subsamples or request.shuffle_noise):
        folds = replace(folds, index=np.repeat(folds.index, repeats, axis=0))
    refold = None  # folds that were cut by class are cut anew for each permutation
    if folds.follows_labels and classes and (selection.session.ordered or folds.scheme == "random"):
        settings: dict[str, Any] = {"groups": groups, "repeats": len(folds.index), "seed": request.seed}
        refold = partial(assign, count=folds.count, scheme=folds.scheme, by_class=True, **settings)
    strata = trial_strata(request, selection)
    return SessionDesign(
        labels,
        classes,
        folds,
        trainable,
        testable & scorable,
        sampling_of(request),
        truth,
        None if strata is None else pd.factorize(strata, sort=True)[0],
        groups,
        refold,
    )


def design_nulls(request: DecodingRequest, selection: Selection, design: SessionDesign) -> Nulls:
    """The nulls of a design. Labels move only among trials with the same role and stratum."""
    alike = [design.trainable, design.testable, *([] if design.strata is None else [design.strata])]
    if request.transfers:
        alike.append(trial_conditions(request, selection))
    return label_nulls(
        selection,
        request.permutations,
        request.seed,
        group_by=request.group_by,
        codes=class_codes(request, selection),
        alike=alike,
        fixed_folds=design.folds if design.refold is None else None,
    )


def class_codes(request: DecodingRequest, selection: Selection) -> np.ndarray:
    """int [trial]: each trial's class. A regressed measurement is split at its median."""
    if not request.regresses:
        return selection.codes
    column = selection.column(str(request.label), "label")
    return make_classes(column, "median" if is_continuous(column) else None)[1]


def _labels(request: DecodingRequest, selection: Selection) -> tuple[np.ndarray, int]:
    """Each trial's class index and the number of classes; for a regression, its value and 0."""
    if not request.regresses:
        check_classes(selection)
        return selection.codes, len(selection.classes)
    values = selection.column(str(request.label), "label").to_numpy(np.float64)
    if not np.isfinite(values).all() or values.min() == values.max():
        raise InputError(f"label: '{request.label}' is constant or infinite here. Choose another.")
    return values, 0


def _truth(request: DecodingRequest, selection: Selection) -> tuple[np.ndarray | None, np.ndarray | bool]:
    """The class that `score_label` gives each trial, and whether that is one of the label's classes."""
    if request.score_label is None:
        return None, True
    if request.regresses or request.split is not None:
        raise InputError("score_label: it needs classes, not a split or a regression. Leave it out.")
    truth = pd.Index(selection.classes).get_indexer(selection.column(request.score_label, "score_label"))
    if truth.max() < 0:
        raise InputError(
            f"score_label: '{request.score_label}' holds none of the classes {listing(selection.classes)}. "
            "Choose a column that does."
        )
    return truth.clip(min=0), truth >= 0
