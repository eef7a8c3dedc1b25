"""How much a label tells of spike counts: ω² and a linear model, for many columns at once.

A column is one unit in one window. Counts are float32 [trial, column].
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from ...decoding.kernels import index, kernel
from .model import NEGLIGIBLE, Design
from .ranks import roc_area

Measure = Literal["auroc", "omega_squared", "partial_r2"]
_TILE = 512  # columns whose sums stay in the processor's fastest cache


class LeastSquares:
    """The fit of a design to each column of the counts. Each stratum has an intercept."""

    def __init__(self, counts: np.ndarray, design: Design) -> None:
        self.design = design
        self.parts, self.total = np.zeros((len(design.basis), counts.shape[1])), np.zeros(counts.shape[1])
        _project(counts, design.rows, design.basis, self.parts, self.total)
        squares = self.parts**2
        sums = np.array([squares[: len(design.label)].sum(axis=0), self.total - squares.sum(axis=0)])
        sums[sums < NEGLIGIBLE * 1e-3 * self.total] = 0
        self.by_label, self.error = sums  # what the label adds to the model, and what the whole model leaves

    def explained(self, measure: Measure) -> np.ndarray:
        """The label's partial R² or ω² [column]; 0 where the counts do not vary.

        With strata or covariates, ω² is partial too.

        References
        ----------
        Olejnik and Algina (2003), Psychological Methods 8, 434–447.
        """
        if measure == "partial_r2":
            return _ratio(self.by_label, self.by_label + self.error)
        trials, df = len(self.design.rows), len(self.design.label)
        mean_error = self.error / self.design.error_df
        return _ratio(self.by_label - df * mean_error, self.by_label + (trials - df) * mean_error)

    def terms(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The label, and then each covariate.

        Yields
        ------
        coefficients : array [regressor, column]
            NaN if the other terms leave them undetermined.
        partial_r2 : array [column]
            The term's share of what the other terms leave unexplained.
        """
        for term in self.design.terms:
            parts = term.directions @ self.parts
            coefficients, by_term = term.to_coefficients @ parts, (parts**2).sum(axis=0)
            coefficients[~term.is_determined] = np.nan
            yield coefficients, _ratio(by_term, by_term + self.error)


@kernel
def _project(
    counts: np.ndarray, rows: np.ndarray, basis: np.ndarray, parts: np.ndarray, total: np.ndarray
) -> None:
    """Add `basis` times the rows' counts to `parts`, and their squares to `total`, in one pass over memory.

    The first row is subtracted. The intercepts take that up, and constant counts become exactly zero.
    """
    last = len(rows) - 1
    for start in range(0, counts.shape[1], _TILE):
        tile = slice(start, start + _TILE)
        origin, squares = counts[rows[0], tile], total[tile]
        values = np.empty((4, len(origin)))  # four trials at once spare the sums most reads and writes
        a, b, c, d = values[0], values[1], values[2], values[3]
        for first in range(1, len(rows), 4):
            for place in range(4):
                row = index(rows[first + place if first + place <= last else 0])
                for at in range(len(origin)):
                    values[place, at] = np.float64(counts[row, index(start + at)]) - origin[at]
            for at in range(len(origin)):
                squares[at] += a[at] * a[at] + b[at] * b[at] + c[at] * c[at] + d[at] * d[at]
            for direction in range(len(basis)):
                sums = parts[direction, tile]
                of_a, of_b = basis[direction, first], basis[direction, min(first + 1, last)]
                of_c, of_d = basis[direction, min(first + 2, last)], basis[direction, min(first + 3, last)]
                for at in range(len(origin)):
                    sums[at] += of_a * a[at] + of_b * b[at] + of_c * c[at] + of_d * d[at]


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.asarray(np.divide(part, whole, out=np.zeros_like(part), where=whole > 0))


def effect(measure: Measure, counts: np.ndarray, design: Design) -> np.ndarray:
    """[column]: one measure alone; NaN if the design does not allow it."""
    if not design.is_estimable:
        return np.full(counts.shape[1], np.nan)
    if measure == "auroc":
        return roc_area(counts, design)
    return LeastSquares(counts, design).explained(measure)


def strength(measure: Measure, values: np.ndarray) -> np.ndarray:
    """How far values of a measure are from no selectivity, whichever class is preferred."""
    return np.abs(values - 0.5) if measure == "auroc" else values
