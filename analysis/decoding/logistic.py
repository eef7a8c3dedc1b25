"""Logistic regression with scikit-learn's objective: C × the class-balanced log loss, plus ½‖w‖².

Newton's method, with each step found by conjugate gradients. The preconditioner is the Hessian at zero
weights, give or take the class weights, so one inverse serves every step, class and labelling.
"""

from collections.abc import Callable

import numpy as np

from spikelens.analysis.decoding.closed_form import project
from spikelens.analysis.decoding.linalg import solve
from spikelens.analysis.decoding.training import Training

_TOLERANCE = 1e-6  # of the loss per trial that a further step would gain
_MOST_STEPS = 50


def logistic(training: Training, test: np.ndarray, C: float = 1.0) -> np.ndarray:
    """Log odds against the first class for two classes; multinomial logits for more."""
    train, test = training.centred(training.features), training.centred(test)
    if train.shape[2] > training.size:
        train, test = _in_span(train, test)
    train, test = (np.concatenate([x, np.ones_like(x[..., :1])], axis=2) for x in (train, test))
    members, sizes = training.members, training.class_sizes
    balance = training.size / (np.count_nonzero(sizes, axis=1, keepdims=True) * np.maximum(sizes, 1))
    weights = (members * balance).sum(axis=1, keepdims=True).astype(train.dtype)
    penalty = np.r_[np.full(train.shape[2] - 1, 1 / C), 0].astype(train.dtype)
    if training.classes > 2:
        return project(_fit(train, members, weights, penalty), test)
    odds = project(_fit(train, members[:, 1:], weights, penalty), test)
    return np.concatenate([np.zeros_like(odds), odds], axis=2)


def _in_span(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in the span of the training trials, where the penalty keeps the weights anyway."""
    gram = (train @ train.mT).astype(np.float64)
    diagonal = np.einsum("ctt->ct", gram)
    diagonal += 1e-5 * diagonal.mean(axis=1, keepdims=True) + 1e-12
    factor = np.linalg.cholesky(gram)
    return factor.astype(train.dtype), np.linalg.solve(factor, train @ test.mT).mT.astype(train.dtype)


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("clkf,clkf->cl", left, right)[..., None, None]


def _fit(x: np.ndarray, members: np.ndarray, weights: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Coefficients [cell, labelling, output, feature] for `members` [labelling, output, trial]."""
    cells, trials, width = x.shape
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

    coefficients = np.zeros((cells, *members.shape[:2], width), x.dtype)
    logits = np.zeros((cells, *members.shape), x.dtype)
    chances, loss = state(logits, coefficients)
    for _ in range(_MOST_STEPS):
        descent = project(weights * (members - chances), x.mT) - penalty * coefficients
        slopes = weights * chances * (1 - chances) if binary else weights * chances
        step = _conjugate_gradients(curvature, inverse, descent)
        gain, change = _inner(descent, step), project(step, x)
        if (gain <= _TOLERANCE * np.minimum(trials, 10 * loss)).all():
            return coefficients + step
        length = np.ones_like(gain)
        for _ in range(20):
            chances, new_loss = state(logits + length * change, coefficients + length * step)
            if not (worse := new_loss > loss * (1 + 1e-5)).any():
                break
            length[worse] /= 2
        coefficients, logits, loss = coefficients + length * step, logits + length * change, new_loss
    return coefficients


def _conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray], inverse: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    """Solve `times(step) = residual` roughly, which is all that a Newton step needs."""
    step, direction = np.zeros_like(residual), project(residual, inverse)
    error = start = _inner(residual, direction)
    for _ in range(_MOST_STEPS):
        curved = times(direction)
        length = np.where(error > 1e-4 * start, error, 0) / np.maximum(_inner(direction, curved), 1e-30)
        step += length * direction
        residual = residual - length * curved
        preconditioned = project(residual, inverse)
        error, previous = _inner(residual, preconditioned), error
        if (error <= 0.02 * start).all():
            break
        direction = preconditioned + error / np.maximum(previous, 1e-30) * direction
    return step
