"""The classes, strata and covariates of a comparison, as orthonormal bases over its trials."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

NEGLIGIBLE = 1e-9  # a sum of squares this small, beside its total, is rounding


class Term(NamedTuple):
    """What one term of a linear model adds to all the others."""

    directions: np.ndarray  # [own direction, direction of the model's basis]
    to_coefficients: np.ndarray  # [regressor, own direction]
    is_determined: np.ndarray  # [regressor]


@dataclass(frozen=True, eq=False)
class Design:
    """The trials' classes, and what is held fixed while they are compared."""

    rows: np.ndarray  # [trial], where each trial is in the counts
    codes: np.ndarray  # [trial], class indices
    classes: int
    strata: np.ndarray  # [trial]; only trials of one stratum are compared
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)  # each [trial, regressor]

    def of(self, trials: np.ndarray) -> Self:
        covariates = {name: values[trials] for name, values in self.covariates.items()}
        return type(self)(
            self.rows[trials], self.codes[trials], self.classes, self.strata[trials], covariates
        )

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
        scale = np.where(squares > NEGLIGIBLE * codes.shape[-1], squares, np.inf) ** -0.5
        return np.asarray((axes * scale[..., None, :]).swapaxes(-1, -2) @ own)

    @cached_property
    def label(self) -> np.ndarray:
        """`label_basis` of the real classes, without its empty directions."""
        basis = self.label_basis(self.codes)
        return np.asarray(basis[basis.any(axis=1)])

    @cached_property
    def basis(self) -> np.ndarray:
        """[direction, trial]: the whole model; `label`, and then `fixed`."""
        return np.concatenate([self.label, self.fixed])

    @cached_property
    def terms(self) -> list[Term]:
        """The label, and then each covariate."""
        terms = [indicators(self.codes, self.classes), *(values.T for values in self.covariates.values())]
        found = []
        for term in terms:
            own = _without(_span(self.members, *(other for other in terms if other is not term)), term)
            axes, lengths, directions = np.linalg.svd(own, full_matrices=False)
            kept = lengths**2 > NEGLIGIBLE * max(np.ptp(term), 1e-3) ** 2 * len(self.codes)
            is_determined = (axes[:, kept] ** 2).sum(axis=1) >= 1 - 1e-6
            found.append(Term(directions[kept] @ self.basis.T, axes[:, kept] / lengths[kept], is_determined))
        return found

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
    return np.concatenate([strata, directions[lengths**2 > NEGLIGIBLE]])


def _without(basis: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows - rows @ basis.T @ basis)
