"""From a session's trials table to the Design in which its units' selectivity is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.folds import MOST_CLASSES
from ...decoding.design import combine
from ...errors import InputError
from ...features.decodable import with_matched_windows, without_stray_classes
from ...features.filters import is_numeric
from ...features.labels import is_continuous
from ...features.selection import Selection
from ...text import as_text, counted, joined
from .model import Design, indicators

CLOCKS = ("trial_number", "time")  # covariates that need no column
_FEWEST_TRIALS = 10  # of a class, unless the others are as small


@dataclass(frozen=True, eq=False)
class Comparison:
    """One session's trials and units, ready to be measured."""

    selection: Selection
    design: Design
    levels: dict[str, list[str]]  # for the label and each covariate, what each coefficient is of
    alike: list[np.ndarray]  # labels are permuted only among trials that agree in each of these


def compare_classes(
    selection: Selection, balance_over: Sequence[str], covariates: Sequence[str], keep_strays: bool
) -> Comparison:
    """Leave out the trials and units that cannot be compared, or say why none can."""
    for field, names in (("balance_over", balance_over), ("covariates", covariates)):
        for name in names:
            present = _column(selection, name, field).notna().to_numpy()
            selection = selection.keep_trials(present, f"with no value in {name}")
    if not keep_strays:
        selection = without_stray_classes(selection, _FEWEST_TRIALS, "too small to compare")
    _check_classes(selection)
    selection = with_matched_windows(selection)

    strata = [_strata(_column(selection, name, "balance_over")) for name in balance_over]
    levels, regressors = {str(selection.label): list(map(as_text, selection.classes[1:]))}, {}
    alike = list(strata)
    for name in covariates:
        column = _column(selection, name, "covariates")
        levels[name], regressors[name] = _regressors(name, column)
        # This keeps a label's tie to the stimulus in the null, also where a straight line fits it badly.
        if not is_continuous(column) and name not in CLOCKS:
            alike.append(pd.factorize(column)[0])
    stratum = combine(strata) if strata else np.zeros_like(selection.codes)
    design = Design(np.arange(len(stratum)), selection.codes, len(selection.classes), stratum, regressors)
    if not len(design.label):
        raise InputError(
            f"{'covariates' if covariates else 'balance_over'}: {selection.label} never varies with "
            f"{joined([*balance_over, *covariates])} held fixed. Hold fewer columns fixed."
        )
    if not design.is_estimable:
        raise InputError(
            f"where: {counted(len(selection.rows), 'trial')} are too few for this model. Keep more trials, "
            "or hold fewer columns fixed."
        )
    usable = np.ones(len(selection.units), bool)
    for trials, units in recorded_together(selection):
        usable[units] = design.of(trials).is_estimable
    if not usable.any():
        raise InputError(f"units: none was recorded on enough trials of two classes of {selection.label}.")
    selection = selection.keep_units(usable, "not recorded on enough trials of two classes")
    return Comparison(selection, design, levels, alike)


def recorded_together(selection: Selection) -> list[tuple[np.ndarray, np.ndarray]]:
    """The positions of the trials, and of the units, of each set of units that share their trials."""
    if selection.observed.all():
        return [(np.arange(len(selection.rows)), np.arange(len(selection.units)))]
    patterns = pd.Series([column.tobytes() for column in np.packbits(selection.observed, axis=0).T])
    sets = patterns.groupby(pd.factorize(patterns)[0]).indices.values()
    return [(np.flatnonzero(selection.observed[:, units[0]]), np.asarray(units)) for units in sets]


def _check_classes(selection: Selection) -> None:
    label, sizes = selection.label, np.bincount(selection.codes)
    if len(sizes) < 2:
        causes = [f" after leaving out those {each.why}" for each in selection.left_out if each.classes]
        raise InputError(
            f"label: every chosen trial has {label} '{as_text(selection.classes[0])}'{''.join(causes[-1:])}, "
            "and selectivity needs more than one class. Keep more classes or trials, or choose another label."
        )
    if len(sizes) > MOST_CLASSES:
        raise InputError(
            f"label: '{label}' has {counted(len(sizes), 'value')}, and at most {MOST_CLASSES} classes can be "
            "compared. Choose some with classes, or use split."
        )
    if (sizes > 1).sum() < 2:
        raise InputError(
            f"label: too few trials. Selectivity needs two classes of {label} with at least 2 trials each, "
            f"and they have {joined(sizes.tolist())}. Keep more trials, or merge classes."
        )


def _column(selection: Selection, name: str, field: str) -> pd.Series:
    session = selection.session
    if name in CLOCKS and name not in session.trials:
        if not session.ordered:
            raise InputError(f"{field}: the order of the trials is unknown, so they have no {name}.")
        if name == "trial_number":
            return pd.Series(selection.rows + 1)
        if session.origins is not None:
            raise InputError(f"{field}: each trial has its own clock. Use trial_number in place of time.")
        return pd.Series(session.event_seconds("onset")[selection.rows])
    column = selection.column(name, field)
    if column.name == selection.column(str(selection.label), "label").name:
        raise InputError(f"{field}: {name} is the label itself. Choose another column.")
    return column.replace([np.inf, -np.inf], np.nan)


def _strata(column: pd.Series) -> np.ndarray:
    """A measurement is cut into quartiles."""
    return np.asarray(
        pd.factorize(pd.qcut(column, 4, duplicates="drop") if is_continuous(column) else column)[0]
    )


def _regressors(name: str, column: pd.Series) -> tuple[list[str], np.ndarray]:
    """A number has one slope. Text has a coefficient for each value but the first in sorted order."""
    codes, values = pd.factorize(column, sort=True)
    if is_numeric(column):
        return [""], column.to_numpy(np.float64)[:, None]
    if len(values) > MOST_CLASSES:
        raise InputError(f"covariates: '{name}' has over {MOST_CLASSES} values. Choose another column.")
    return list(map(as_text, values[1:])) or [""], indicators(codes, max(len(values), 2)).T
