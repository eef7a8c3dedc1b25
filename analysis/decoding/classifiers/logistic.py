"""Logistic regression with scikit-learn's objective: C × the class-balanced log loss, plus ½‖w‖².

Newton's method, with each step found by conjugate gradients. The preconditioner is the Hessian at zero
weights, give or take the class weights, so one inverse serves every step, class and permutation.
"""

from collections.abc import Callable

import numpy as np

from ..linalg import solve
from ..training import Training
from .closed_form import project

_TOLERANCE = 1e-5  # what a further step may gain, as a share of the loss left or of the loss shed
_MOST_STEPS = 50
_Linear = Callable[[np.ndarray], np.ndarray]


def logistic(training: Training, test: np.ndarray, C: float = 1.0) -> np.ndarray:
    """Logistic regression with balanced class weights.

    Parameters
    ----------
    training : Training
    test : array [window, test, feature]
    C : float
        The inverse strength of the L2 penalty.

    Returns
    -------
    array [window, permutation, class, test]
        Log odds against the first class for two classes; multinomial logits for more.
    """
    train, test = training.centred(training.features), training.centred(test)
    if not 1e-3 <= C <= 10 or training.block.scale != "zscore":  # too ill-conditioned for single precision
        train, test = train.astype(np.float64), test.astype(np.float64)
    if train.shape[2] > training.size:
        train, test = _in_span(train, test)
    train, test = (np.concatenate([x, np.ones_like(x[..., :1])], axis=2) for x in (train, test))
    members, sizes = training.members, training.class_sizes.astype(train.dtype)
    balance = training.size / (np.count_nonzero(sizes, axis=1, keepdims=True) * np.maximum(sizes, 1))
    balance = balance.astype(train.dtype)
    weights = (members * balance).sum(axis=1, keepdims=True)
    penalty = np.r_[np.full(train.shape[2] - 1, 1 / C), 0].astype(train.dtype)
    if training.classes > 2:
        return training.unless_constant(project(_fit(train, members, weights, penalty), test))
    odds = project(_fit(train, members[:, 1:], weights, penalty), test)
    return training.unless_constant(np.concatenate([np.zeros_like(odds), odds], axis=2))


def _in_span(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in the span of the training trials, where the penalty keeps the weights anyway."""
    gram = (train @ train.mT).astype(np.float64)
    diagonal = np.einsum("ctt->ct", gram)
    diagonal += 1e-5 * diagonal.mean(axis=1, keepdims=True) + 1e-12
    factor = np.linalg.cholesky(gram)
    return factor.astype(train.dtype), np.linalg.solve(factor, train @ test.mT).mT.astype(train.dtype)


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    shape = (*left.shape[:2], 1, 1, -1)
    return np.vecdot(left.reshape(shape), right.reshape(shape))


def _fit(x: np.ndarray, members: np.ndarray, weights: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Coefficients [window, permutation, output, feature] for `members` [permutation, output, trial]."""
    windows, _, width = x.shape
    binary = members.shape[1] == 1
    hessian = (x.mT @ x) * (0.2 if binary else 0.8 / members.shape[1]) + np.diag(penalty)
    inverse = solve(hessian)

    def state(logits: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities and the loss."""
        top = np.maximum(logits, 0) if binary else logits.max(axis=2, keepdims=True)
        odds = np.exp(np.maximum(logits - top, -40))
        total = odds + np.exp(-np.minimum(top, 40)) if binary else odds.sum(axis=2, keepdims=True)
        surprise = np.log(total) + top - (members * logits).sum(axis=2, keepdims=True)
        loss = (weights * surprise).sum(axis=3, keepdims=True, dtype=np.float64)
        return odds / total, loss + 0.5 * _inner(penalty * coefficients, coefficients)

    def curvature(direction: np.ndarray) -> np.ndarray:
        change = project(direction, x)
        if not binary:
            change -= (chances * change).sum(axis=2, keepdims=True)
        change *= slopes
        return project(change, x.mT) + penalty * direction

    def precondition(residual: np.ndarray) -> np.ndarray:
        """Adding the same to every class's logit changes nothing, so steps keep clear of that direction."""
        return project(residual if binary else residual - residual.mean(axis=2, keepdims=True), inverse)

    coefficients = np.zeros((windows, *members.shape[:2], width), x.dtype)
    logits = np.zeros((windows, *members.shape), x.dtype)
    chances, loss = state(logits, coefficients)
    first_loss, active = loss, np.ones(loss.shape, bool)
    for _ in range(_MOST_STEPS):
        descent = project(weights * (members - chances), x.mT) - penalty * coefficients
        descent *= active
        slopes = weights * chances * (1 - chances) if binary else weights * chances
        step = _conjugate_gradients(curvature, precondition, descent)
        active &= _inner(descent, step) > _TOLERANCE * np.minimum(loss, first_loss - loss)
        if not active.any():
            return coefficients + step
        length, change = np.ones(loss.shape, x.dtype), project(step, x)
        for _ in range(20):
            chances, new_loss = state(logits + length * change, coefficients + length * step)
            if not (worse := new_loss > loss * (1 + 1e-5)).any():
                break
            length[worse] /= 2
        coefficients, logits, loss = coefficients + length * step, logits + length * change, new_loss
    return coefficients


def _conjugate_gradients(times: _Linear, precondition: _Linear, residual: np.ndarray) -> np.ndarray:
    """Solve `times(step) = residual` roughly, which is all that a Newton step needs."""
    step, direction = np.zeros_like(residual), precondition(residual)
    error = _inner(residual, direction)
    enough = 0.02 * error + 1e-25
    for _ in range(_MOST_STEPS):
        curved = times(direction)
        bend = _inner(direction, curved)
        active = (error > enough) & (bend > 0)
        length = error / np.where(active, bend, np.inf)
        step += length * direction
        residual = residual - length * curved
        preconditioned = precondition(residual)
        error, previous = _inner(residual, preconditioned) * active, error
        if (error <= enough).all():
            break
        direction = preconditioned + error / np.where(active, previous, np.inf) * direction
    return step
