"""How much a label tells of spike counts: the ROC area, ω² and a linear model, for many columns at once.

A column is one unit in one window. Counts are [trial, column].
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

Measure = Literal["auroc", "omega_squared", "partial_r2"]
_NEGLIGIBLE = 1e-9  # a sum of squares this small, beside its total, is rounding


@dataclass(frozen=True, eq=False)
class Design:
    """The trials' classes, and what is held fixed while they are compared."""

    codes: np.ndarray  # [trial], class indices
    classes: int
    strata: np.ndarray  # [trial]; only trials of one stratum are compared
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)  # each [trial, regressor]

    def of(self, trials: np.ndarray) -> Self:
        covariates = {name: values[trials] for name, values in self.covariates.items()}
        return type(self)(self.codes[trials], self.classes, self.strata[trials], covariates)

    @cached_property
    def members(self) -> np.ndarray:
        """bool [stratum, trial]"""
        return np.asarray(self.strata == np.unique(self.strata)[:, None])

    @cached_property
    def fixed(self) -> np.ndarray:
        """[direction, trial]: an orthonormal basis of the strata and covariates."""
        return _span(self.members, *(values.T for values in self.covariates.values()))

    def label_basis(self, codes: np.ndarray) -> np.ndarray:
        """[..., direction, trial]: an orthonormal basis of what `codes` [..., trial] add to `fixed`.

        A direction that adds nothing is all zeros.
        """
        own = _without(self.fixed, indicators(codes, self.classes))
        squares, axes = np.linalg.eigh(own @ own.swapaxes(-1, -2))
        scale = np.where(squares > _NEGLIGIBLE * codes.shape[-1], squares, np.inf) ** -0.5
        return np.asarray((axes * scale[..., None, :]).swapaxes(-1, -2) @ own)

    @cached_property
    def label(self) -> np.ndarray:
        """`label_basis` of the real classes, without its empty directions."""
        basis = self.label_basis(self.codes)
        return np.asarray(basis[basis.any(axis=1)])

    @property
    def error_df(self) -> int:
        return len(self.codes) - len(self.fixed) - len(self.label)

    @property
    def is_estimable(self) -> bool:
        return len(self.codes) > 2 and len(self.label) > 0 and self.error_df > 0


def indicators(codes: np.ndarray, classes: int) -> np.ndarray:
    """[..., class after the first, trial]: 1 where the trial is of that class."""
    return np.asarray(codes[..., None, :] == np.arange(1, classes)[:, None], np.float64)


def _span(members: np.ndarray, *regressors: np.ndarray) -> np.ndarray:
    """An orthonormal basis [direction, trial] of the strata's `members` and of other rows."""
    strata = members / np.sqrt(members.sum(axis=1, keepdims=True))
    if not regressors:
        return np.asarray(strata)
    rows = np.concatenate(regressors)
    rows = rows - rows[:, :1]  # so that a constant is exactly zero
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300)
    _, lengths, directions = np.linalg.svd(_without(strata, rows), full_matrices=False)
    return np.concatenate([strata, directions[lengths**2 > _NEGLIGIBLE]])


def _without(basis: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows - rows @ basis.T @ basis)


def centred_ranks(counts: np.ndarray, design: Design) -> np.ndarray:
    """float32 [trial, column]: each count's rank in its stratum, less the mean rank. Ties share a rank."""
    if len(design.members) == 1:
        return _centred_ranks(counts)
    ranks = np.empty(counts.shape, np.float32)
    for members in design.members:
        ranks[members] = _centred_ranks(counts[members])
    return ranks


def _centred_ranks(counts: np.ndarray) -> np.ndarray:
    (trials, columns), whole = counts.shape, counts.astype(np.intp)
    size = int(whole.max()) + 1
    if size > 4 * trials or whole.min() < 0 or (whole != counts).any():
        from scipy.stats import rankdata

        return np.asarray(rankdata(counts, axis=0) - (trials + 1) / 2, np.float32)
    # Small whole numbers are ranked from their histogram, with no sorting.
    whole += size * np.arange(columns)
    ties = np.bincount(whole.ravel(), minlength=size * columns).reshape(columns, size)
    return np.asarray((ties.cumsum(axis=1) - (ties + trials) / 2).astype(np.float32).take(whole))


def roc_area(ranks: np.ndarray, design: Design) -> np.ndarray:
    """The share of pairs from one stratum in which the later class has more spikes. Ties count half.

    Parameters
    ----------
    ranks : array [trial, column]
        From `centred_ranks`.
    design : Design
        With two classes.

    Returns
    -------
    array [column]

    References
    ----------
    Britten, Newsome, Shadlen, Celebrini and Movshon (1996), Visual Neuroscience 13, 87–100.
    """
    later = design.members @ design.codes
    pairs = later @ (design.members.sum(axis=1) - later)
    return np.asarray(0.5 + (design.codes.astype(np.float32) @ ranks).astype(np.float64) / pairs)


def explained(counts: np.ndarray, design: Design) -> dict[Measure, np.ndarray]:
    """The label's `partial_r2` and `omega_squared` [column]; both are 0 where the counts do not vary.

    Parameters
    ----------
    counts : array [trial, column]
    design : Design
        With strata or covariates, ω² is partial too.

    Returns
    -------
    dict of arrays

    References
    ----------
    Olejnik and Algina (2003), Psychological Methods 8, 434–447.
    """
    by_label, error = _sums_of_squares(np.asarray(counts, np.float64), design)
    df, mean_error = len(design.label), error / design.error_df
    return {
        "omega_squared": _ratio(by_label - df * mean_error, by_label + (len(counts) - df) * mean_error),
        "partial_r2": _ratio(by_label, by_label + error),
    }


def _sums_of_squares(counts: np.ndarray, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """[column], twice: what the label adds to the model, and what the whole model leaves."""
    total = np.einsum("tc,tc->c", counts, counts)
    parts = (np.concatenate([design.label, design.fixed]) @ counts) ** 2
    sums = np.array([parts[: len(design.label)].sum(axis=0), total - parts.sum(axis=0)])
    sums[sums < _NEGLIGIBLE * 1e-3 * total] = 0
    return sums[0], sums[1]


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.asarray(np.divide(part, whole, out=np.zeros_like(part), where=whole > 0))


def linear_model(counts: np.ndarray, design: Design) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The least-squares fit of the counts, term by term: the label, and then each covariate.

    Parameters
    ----------
    counts : array [trial, column]
    design : Design
        Each stratum has an intercept.

    Yields
    ------
    coefficients : array [regressor, column]
        NaN if the other terms leave them undetermined.
    partial_r2 : array [column]
        The term's share of what the other terms leave unexplained.
    """
    counts = np.asarray(counts, np.float64)
    error = _sums_of_squares(counts, design)[1]
    terms = [indicators(design.codes, design.classes), *(values.T for values in design.covariates.values())]
    centred = counts - counts[0]  # the intercepts take this up, and constant counts become exactly zero
    for term in terms:
        own = _without(_span(design.members, *(other for other in terms if other is not term)), term)
        axes, lengths, directions = np.linalg.svd(own, full_matrices=False)
        kept = lengths**2 > _NEGLIGIBLE * max(np.ptp(term), 1e-3) ** 2 * len(counts)
        parts = directions[kept] @ centred
        coefficients, by_term = axes[:, kept] / lengths[kept] @ parts, (parts**2).sum(axis=0)
        coefficients[(axes[:, kept] ** 2).sum(axis=1) < 1 - 1e-6] = np.nan
        yield coefficients, _ratio(by_term, by_term + error)


def effect(measure: Measure, counts: np.ndarray, design: Design) -> np.ndarray:
    """[column]: one measure alone; NaN if the design does not allow it."""
    if not design.is_estimable:
        return np.full(counts.shape[1], np.nan)
    if measure == "auroc":
        return roc_area(centred_ranks(counts, design), design)
    return explained(counts, design)[measure]


def strength(measure: Measure, values: np.ndarray) -> np.ndarray:
    """How far values of a measure are from no selectivity, whichever class is preferred."""
    return np.abs(values - 0.5) if measure == "auroc" else values
