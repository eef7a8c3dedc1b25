"""Support-vector machines: one kernel matrix serves all C values and permutations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from ... import settings
from ...work import checkpoint
from ..training import Training
from .kernel_matrix import KernelName as KernelName
from .kernel_matrix import fill_kernel, typical_value
from .smo import UNFITTED, fit_pairs

EPSILON = 0.1  # of the regression's tube, in standard deviations of the training targets
# A huge C on classes that overlap could otherwise run for hours. A regression cannot be cancelled mid-fit.
_MOST_STEPS, _MOST_REGRESSION_STEPS = 10_000_000, 1_000_000
_WORK_PER_CHECKPOINT = 50_000_000  # steps × trials: some tens of milliseconds
_SINGLE_PRECISION_REACH = 100  # of C × the kernel; beyond it, rounding comes near the solver's tolerance
_NEARLY_ALL = 0.9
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
    widths = [gamma or 1 / test.shape[2] for gamma in gammas]
    reach = max(C_values) * typical_value(train, kernel, max(widths))
    both = both.astype(np.float32 if training.classes and reach <= _SINGLE_PRECISION_REACH else np.float64)
    fit = _classify if training.classes else _regress
    shape = (len(test), len(training.labels), max(training.classes, 1), test.shape[1])
    decision_values = np.zeros((len(gammas), len(C_values), *shape))
    matrix = np.empty((both.shape[1], training.size), both.dtype)
    for window in range(len(test)):
        for gamma, of_gamma in zip(widths, decision_values, strict=True):
            fill_kernel(matrix, both[window], kernel, gamma)
            for permutation, labels in enumerate(training.labels):
                fit(
                    matrix[: training.size],
                    matrix[training.size :],
                    labels,
                    C_values,
                    of_gamma[:, window, permutation],
                )
    return training.unless_constant(decision_values.reshape(-1, *shape))


def _classify(
    matrix: np.ndarray, with_test: np.ndarray, labels: np.ndarray, C_values: Sequence[float], out: np.ndarray
) -> None:
    """Fill `out` [C, class, test] with the margin, or all pairs' votes. Each fit starts from the last."""
    classes = out.shape[1]
    sizes = np.bincount(labels, minlength=classes)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return
    weights = (sizes > 0) * len(labels) / (len(present) * np.maximum(sizes, 1))
    coefficients, labels = np.zeros((classes, len(labels))), np.ascontiguousarray(labels, np.int64)
    for place, C in enumerate(C_values):
        if place:
            is_bound = np.abs(coefficients) == C_values[place - 1] * weights[labels]
            if not is_bound.any():  # every larger C then has the same solution
                out[place:] = out[place - 1]
                return
            grown = np.sign(coefficients) * (C * weights[labels])
            coefficients = np.where(is_bound, grown, coefficients * (C / C_values[place - 1]))
            # With all multipliers at their bounds, rounding sets the intercept. Starting anew is then quick,
            # and gives the intercept that this C gives alone.
            if is_bound.sum() > _NEARLY_ALL * (len(present) - 1) * len(labels):
                coefficients[:] = 0
        intercepts, steps_left = (
            np.full((classes, classes), UNFITTED),
            np.full((classes, classes), _MOST_STEPS),
        )
        checkpoint()
        while not fit_pairs(
            matrix, labels, C * weights, coefficients, intercepts, steps_left, _WORK_PER_CHECKPOINT
        ):
            checkpoint()
        if not steps_left.all():
            _note_unfinished(C)
        if len(present) == 2:
            margins = with_test @ coefficients.sum(axis=0).astype(matrix.dtype)
            out[place, present[1]] = margins + intercepts[present[0], present[1]]
        else:
            out[place, present] = _votes(with_test, labels, present, coefficients, intercepts)


def _votes(
    with_test: np.ndarray,
    labels: np.ndarray,
    present: np.ndarray,
    coefficients: np.ndarray,
    intercepts: np.ndarray,
) -> np.ndarray:
    """[class of `present`, test]: how many of its contests with the other classes each class wins."""
    pulls = np.array(
        [coefficients[np.ix_(present, own)] @ with_test.T[own] for own in labels == present[:, None]]
    )
    margins = pulls + pulls.swapaxes(0, 1) + intercepts[np.ix_(present, present)][..., None]
    is_contest = (present[:, None] < present)[..., None]
    return (is_contest & (margins < 0)).sum(axis=1) + (is_contest & (margins >= 0)).sum(axis=0)


def _regress(
    matrix: np.ndarray, with_test: np.ndarray, values: np.ndarray, C_values: Sequence[float], out: np.ndarray
) -> None:
    """The targets are z-scored, so that C and the tube mean the same in any unit."""
    from sklearn import config_context
    from sklearn.svm import SVR

    mean, spread = values.mean(), values.std() or 1.0
    for place, C in enumerate(C_values):
        checkpoint()
        model = SVR(
            kernel="precomputed", C=C, epsilon=EPSILON, shrinking=C > 2, max_iter=_MOST_REGRESSION_STEPS
        )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(matrix, (values - mean) / spread)
        if model.fit_status_:
            _note_unfinished(C)
        multipliers = model.dual_coef_[0]
        out[place:, 0] = mean + spread * (with_test[:, model.support_] @ multipliers + model.intercept_[0])
        if (np.abs(multipliers) < (1 - 1e-9) * C).all():  # every larger C then has the same solution
            return


def _note_unfinished(C: float) -> None:
    note = f"Some fits with C = {C:g} did not converge, so their scores may be off. Lower C."
    if note not in (notes := _notes.get([])):
        notes.append(note)
