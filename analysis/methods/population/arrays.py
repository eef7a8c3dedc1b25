"""The decoding time course of plain arrays, for data that is not a session."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_integer, is_list_like, is_scalar

from ... import settings as limits
from ...core.fields.classifier import MetricName
from ...core.fields.folds import FOLDS
from ...core.folds import resolved_folds
from ...core.problem.defaults import default_permutations
from ...core.problem.design import design_nulls, session_design
from ...core.problem.prepare import assemble
from ...data.session import Session
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.metrics import check_metric
from ...decoding.validation import cross_validate, null_maxima
from ...errors import InputError
from ...features.filters import is_numeric
from ...features.labels import make_classes
from ...features.matrix import Features
from ...features.selection import Selection
from ...text import as_text, choose_from, counted
from .timecourse import Timecourse

_SETTINGS = ("shrinkage", "C", "gamma", "kernel", "k", "tune", "scale", "components", "best_units", "balance")
# Single precision holds the variance of counts up to this size. Larger numbers may sit on a large offset.
_LARGEST_SINGLE_PRECISION_COUNT = 255


@dataclass(frozen=True, eq=False)
class DecodedTimecourse:
    """What `decode_timecourse` returns.

    Attributes
    ----------
    scores : array [time]
        The score of the held-out predictions, pooled over folds.
    p : array [time]
        Corrected over all times. NaN if there was no test; `notes` says why.
    chance : float
        The metric's nominal level of chance.
    threshold : float or None
        The score to exceed for p ≤ 0.05; None if there are too few permutations.
    classes : list
        The values of `y` in sorted order; empty for a regression.
    confusion : array [time, true class, predicted class]
        Numbers of trials, in the order of `classes`.
    fold : int array [trial]
        The fold in which each trial was tested.
    notes : list of str
        What was done otherwise than asked, and why.
    """

    scores: np.ndarray
    p: np.ndarray
    chance: float
    threshold: float | None
    classes: list[Any]
    confusion: np.ndarray
    fold: np.ndarray
    notes: list[str]


def decode_timecourse(
    X: ArrayLike,
    y: ArrayLike,
    classifier: Any = "lda",
    *,
    metric: MetricName | None = None,
    folds: int | ArrayLike = FOLDS,
    groups: ArrayLike | None = None,
    permutations: int | None = None,
    ordered: bool = True,
    seed: int = 0,
    **settings: Any,
) -> DecodedTimecourse:
    """Cross-validate a classifier at each time, and test its scores in a way that slow drift cannot pass.

    Folds are contiguous stretches of trials. Each permutation reruns the whole cross-validation and keeps
    its best score over time, which corrects p for the number of times. There are two nulls, a shuffle among
    neighbouring trials and a circular shift, and the larger p is returned.

    Parameters
    ----------
    X : array [trial, unit, time]
        Spike counts, rates or any other signal, with the trials in recorded order.
    y : array [trial]
        Each trial's class, or the number to regress.
    classifier : str or scikit-learn estimator
        "lda", "prototype", "correlation", "poisson", "gaussian", "logistic", "knn" or "svm"; "ridge" or
        "svr" for a regression. Features are z-scored on each training set, unless `scale="none"`.
    metric : str, optional
        "balanced_accuracy" (the default), "accuracy", "peirce", "roc_auc" or "information"; for a
        regression, "r2" (the default) or "correlation".
    folds : int or array [trial]
        The number of folds, or each trial's fold.
    groups : array [trial], optional
        Trials of one group stay in one fold, unless `folds` assigns them.
    permutations : int, optional
        For each null; 0 for no test. By default 199, or 0 for "logistic", "knn", "svm", "svr", an
        estimator, `tune` and `best_units`, whose tests are slow.
    ordered : bool
        False if the trials are not in recorded order. Folds are then stratified and the null is one plain
        shuffle, which does not guard against drift.
    seed : int
        Fixes every random choice.
    **settings
        `shrinkage`, `C`, `gamma`, `kernel`, `k`, `tune`, `scale`, `components`, `best_units` and `balance`,
        as in the `timecourse` analysis.

    Returns
    -------
    DecodedTimecourse
        With `scores` and `p`, each [time].

    Raises
    ------
    InputError
        If an argument is not allowed, or the trials cannot be cross-validated.

    References
    ----------
    Nichols and Holmes (2002), Human Brain Mapping 15, 1-25: the correction by the maximum statistic.
    """
    for name in settings:
        if name not in _SETTINGS:
            raise InputError(f"decode_timecourse has no setting '{name}'. {choose_from(name, _SETTINGS)}")
    features = _features(X)
    trials = features.values.shape[1]
    columns = {"y": _column(y, "y", trials)}
    if groups is not None:
        columns["groups"] = _column(groups, "groups", trials)
    if is_list_like(folds):
        columns["folds"] = _column(folds, "folds", trials)
    elif not is_integer(folds):
        raise InputError(f"folds: it is a {type(folds).__name__}. Give an integer, or each trial's fold.")
    request = Timecourse(
        label="y",
        classifier=classifier,
        metric=metric,
        folds="folds" if "folds" in columns else cast(int, folds),
        group_by="groups" if "groups" in columns else None,
        permutations=permutations,
        seed=seed,
        **settings,
    )
    check_metric(request.metric_name, request.regresses)
    selection = _selection(pd.DataFrame(columns), len(features.units), request.regresses, ordered)
    request = request.replace(**resolved_folds(request, selection.session))
    request = request.filled(permutations=default_permutations(request))
    decoded = _decode(request, features, selection)
    if permutations is None and not request.permutations:
        decoded.notes.append(
            "This classifier is slow to test, so there is no p. Set permutations to get one."
        )
    return decoded


def _decode(request: Timecourse, features: Features, selection: Selection) -> DecodedTimecourse:
    design = session_design(request, selection)
    nulls = design_nulls(request, selection, design)
    problem = assemble(
        request, features, design, nulls, {"classes": selection.classes}, list(design.folds.notes)
    )
    with noting_unfinished_fits(problem.notes):
        outcome = cross_validate(problem.features.values, problem.plans, problem.decoder)
    maxima = null_maxima(problem.features.values, design, nulls, problem.decoder, observed=outcome.scores)
    return DecodedTimecourse(
        scores=outcome.scores,
        p=nulls.p_values(outcome.scores, maxima),
        chance=problem.facts["chance"],
        threshold=nulls.threshold(maxima),
        classes=[] if request.regresses else list(selection.classes),
        confusion=outcome.confusion,
        fold=problem.fold,
        notes=[*problem.notes, *nulls.stop_notes(nulls.by_null(maxima))],
    )


def _features(X: ArrayLike) -> Features:
    mend = "Give an array of real numbers, X[trial, unit, time]."
    try:
        values = np.asarray(X)
    except ValueError:
        raise InputError(f"X: its trials or units differ in length. {mend}") from None
    if values.ndim != 3 or not values.size or values.dtype.kind not in "biuf":
        raise InputError(f"X: it has shape {values.shape} and type {values.dtype}. {mend}")
    limits.CELLS.check(values.size, "X", "Use fewer trials, units or times")
    if (is_missing := ~np.isfinite(values) | np.ma.getmask(X)).any():
        trial, unit, _ = np.unravel_index(is_missing.argmax(), values.shape)
        raise InputError(f"X: trial {trial}, unit {unit} has a missing or infinite value. Leave either out.")
    are_counts = bool(values.min() >= 0 and (values.dtype.kind != "f" or (values == values.round()).all()))
    dtype = np.float32 if are_counts and values.max() <= _LARGEST_SINGLE_PRECISION_COUNT else np.float64
    by_time = np.array(values.transpose(2, 0, 1), dtype, order="C")
    return Features(by_time, np.arange(values.shape[1]), are_counts)


def _column(values: Any, name: str, trials: int) -> pd.Series:
    """One value for each trial, by position: the index of a Series is ignored."""
    array = np.asarray(values, object)
    if array.shape != (trials,) or not all(map(is_scalar, array)):
        raise InputError(
            f"{name}: it has shape {array.shape}, and X has {counted(trials, 'trial')}. Give one number or "
            "string for each."
        )
    if (is_missing := pd.isna(array) | np.ma.getmask(values)).any():
        raise InputError(f"{name}: trial {is_missing.argmax()} has no value. Leave that trial out.")
    if len({isinstance(value, str) for value in array}) > 1:
        raise InputError(f"{name}: it mixes text and numbers. Use one or the other.")
    return pd.Series(array.tolist(), name=name)


def _selection(trials: pd.DataFrame, units: int, regresses: bool, ordered: bool) -> Selection:
    """All trials of a session that has only these columns, from which folds and nulls are made."""
    classes: list[Any]
    if regresses:
        if not is_numeric(trials["y"]):
            raise InputError("y: a regression needs numbers. Choose another classifier.")
        classes, codes = ["all trials"], np.zeros(len(trials), np.int64)
    else:
        classes, codes = make_classes(trials["y"], None)
        sizes = np.bincount(codes)
        if len(classes) < 2 or sizes.min() < 2:
            raise InputError(
                f"y: class '{as_text(classes[sizes.argmin()])}' has {sizes.min()} of {len(codes)} trials, "
                "and decoding needs two classes or more, of 2 trials each. Choose other trials, or "
                "classifier='ridge' to regress a measurement."
            )
    session = Session("X", trials, pd.DataFrame({"unit": range(units)}), meta={"ordered": ordered})
    observed = np.ones((len(trials), units), bool)
    return Selection(
        session, "onset", "y", np.arange(len(trials)), np.arange(units), tuple(classes), codes, observed
    )
