"""Support-vector machines: scikit-learn's solver, on a kernel matrix that C values and permutations share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import combinations
from typing import Literal

import numpy as np

from ... import settings
from ...work import checkpoint, chunks
from ..training import Training
from .closed_form import dot

KernelName = Literal["linear", "poly", "rbf"]
DEGREE = 3
EPSILON = 0.1  # of the regression's tube, in standard deviations of the training targets
# A huge C on classes that overlap could otherwise run for hours, out of reach of cancelling.
_MOST_ITERATIONS = 1_000_000
_VALUES_PER_CHUNK = 60_000
_notes: ContextVar[list[str]] = ContextVar("svm_notes")


@contextmanager
def noting_unfinished_fits(notes: list[str]) -> Iterator[None]:
    """Add a sentence to `notes` if any fit inside stops at the limit of iterations."""
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)


def svm(
    training: Training,
    test: np.ndarray,
    C: float = 1.0,
    gamma: float | None = None,
    kernel: KernelName = "rbf",
) -> np.ndarray:
    """A support-vector machine with balanced class weights, or a support-vector regression.

    Parameters
    ----------
    training : Training
    test : array [window, test, feature]
    C : float
        The cost of a training error.
    gamma : float, optional
        The kernel's inverse squared width; by default 1 / features.
    kernel : {"linear", "poly", "rbf"}

    Returns
    -------
    array [window, permutation, class, test]
        The margin for two classes, pairwise votes for more, or the predicted values.

    References
    ----------
    Chang and Lin (2011), ACM Transactions on Intelligent Systems and Technology 2, 27.
    """
    return svm_grid(training, test, [C], [gamma], kernel)[0]


def svm_grid(
    training: Training,
    test: np.ndarray,
    C_values: Sequence[float],
    gammas: Sequence[float | None],
    kernel: KernelName = "rbf",
) -> np.ndarray:
    """The decision values for each gamma in turn, and within it for each of the rising `C_values`."""
    # The limit counts values of four bytes, and this holds two matrices with values of eight.
    settings.CELLS.check(4 * training.size**2, "The kernel matrix", "Use fewer trials or another classifier")
    scaled = training.centred if kernel == "rbf" else training.scaled
    train = scaled(training.features)
    both = np.concatenate([train, scaled(test)], axis=1)
    if kernel != "rbf" or max(C_values) > 100:
        both = both.astype(np.float64)  # a large C magnifies the kernel's rounding error
    left, right = both, both[:, : training.size]
    if kernel == "rbf":
        # With two more columns, one product gives −½ of the squared distances.
        halves = -0.5 * dot(both, both)
        left = np.concatenate([both, halves, np.ones_like(halves)], axis=2)
        right = np.concatenate([both, np.ones_like(halves), halves], axis=2)[:, : training.size]
    fit = _classify if training.classes else _regress
    shape = (len(test), len(training.labels), max(training.classes, 1), test.shape[1])
    decision_values = np.zeros((len(gammas), len(C_values), *shape))
    matrix = np.empty((both.shape[1], training.size))
    for window in range(len(test)):
        for gamma, of_gamma in zip(gammas, decision_values, strict=True):
            _fill_kernel(matrix, left[window], right[window], kernel, gamma or 1 / test.shape[2])
            for permutation, labels in enumerate(training.labels):
                by_cost = of_gamma[:, window, permutation]
                for index, C in enumerate(C_values):
                    checkpoint()
                    if not fit(matrix[: training.size], matrix[training.size :], labels, C, by_cost[index]):
                        # With no multiplier at its bound, every larger C has the same solution.
                        by_cost[index + 1 :] = by_cost[index]
                        break
    return training.unless_constant(decision_values.reshape(-1, *shape))


def _fill_kernel(
    matrix: np.ndarray, left: np.ndarray, right: np.ndarray, kernel: KernelName, gamma: float
) -> None:
    """A few rows at a time, so that each step finds the last one's result in the processor's cache."""
    columns = np.ascontiguousarray(right.T) * {"linear": 1, "poly": gamma, "rbf": 2 * gamma}[kernel]
    for rows in chunks(len(left), _VALUES_PER_CHUNK // len(right)):
        values = left[rows] @ columns
        if kernel == "rbf":
            np.exp(values.clip(-60, 0, out=values), out=values)  # smaller numbers are slow to compute with
        matrix[rows] = values**DEGREE if kernel == "poly" else values


def solve(matrix: np.ndarray, targets: np.ndarray, C: float, **options: object) -> tuple[np.ndarray, ...]:
    """Support rows, their number per class, multipliers and intercepts.

    `SVC.fit` wraps this call in checks that take as long as a small fit, and hold the GIL.
    """
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    support, _, per_class, multipliers, intercepts, _, _, unfinished, _ = _libsvm.fit(
        matrix,
        targets.astype(np.float64),
        kernel="precomputed",
        C=C,
        shrinking=int(C > 2),
        max_iter=_MOST_ITERATIONS,
        **options,
    )
    if unfinished:
        note = f"Some fits with C = {C:g} did not converge, so their scores may be off. Lower C."
        if note not in (notes := _notes.get([])):
            notes.append(note)
    return support, per_class, multipliers, intercepts


def _classify(
    matrix: np.ndarray, with_test: np.ndarray, labels: np.ndarray, C: float, out: np.ndarray
) -> bool:
    """Fill `out` [class, test] with the margin, or the votes of all pairs. Says if a bound was reached."""
    sizes = np.bincount(labels)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return False
    labels = np.searchsorted(present, labels)  # libsvm takes the weights to be of classes 0, 1, 2...
    weights = len(labels) / (len(present) * sizes[present])
    support, per_class, multipliers, intercepts = solve(matrix, labels, C, class_weight=weights)
    if len(present) == 2:
        out[present[1]] = -(with_test.take(support, axis=1) @ multipliers[0] + intercepts[0])
    else:
        # Row j of a class's multipliers is for its contest with the j-th of the other classes.
        members = np.split(np.arange(len(support)), np.cumsum(per_class)[:-1])
        pulls = np.array([multipliers[:, each] @ with_test[:, support[each]].T for each in members])
        first, second = np.array(list(combinations(range(len(present)), 2))).T
        first_wins = pulls[first, second - 1] + pulls[second, first] + intercepts[:, None] > 0
        winners = present[np.where(first_wins, first[:, None], second[:, None])]
        np.add.at(out, (winners, np.arange(out.shape[1])), 1)
    return bool((np.abs(multipliers) >= (1 - 1e-9) * C * weights[labels[support]]).any())


def _regress(
    matrix: np.ndarray, with_test: np.ndarray, values: np.ndarray, C: float, out: np.ndarray
) -> bool:
    """The targets are z-scored, so that C and the tube mean the same in any unit."""
    mean, spread = values.mean(), values.std() or 1.0
    targets = (values - mean) / spread
    support, _, multipliers, intercepts = solve(matrix, targets, C, svm_type=3, epsilon=EPSILON)
    out[0] = mean + spread * (with_test[:, support] @ multipliers[0] + intercepts[0])
    return bool((np.abs(multipliers) >= (1 - 1e-9) * C).any())
