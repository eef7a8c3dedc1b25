"""Linear discriminant analysis and ridge regression, which invert one matrix for all labellings.

With T the total covariance and λ the shrinkage, A = T + λI does not depend on the labels. The within-class
covariance plus λI is A − MᵀDM, for centred class means M and class shares D: a correction of low rank.
With more features than trials the same products come from the trials' Gram matrix instead.
"""

import numpy as np

from spikelens.analysis.decoding.closed_form import dot, project
from spikelens.analysis.decoding.linalg import solve
from spikelens.analysis.decoding.training import Training

LEAST_SHRINKAGE = 1e-8  # keeps constant and duplicated features solvable


def lda(training: Training, test: np.ndarray, shrinkage: float = 0.1) -> np.ndarray:
    shrinkage = max(shrinkage, LEAST_SHRINKAGE)
    shares, two = training.class_sizes.astype(test.dtype) / training.size, training.classes == 2

    # Two classes have one direction between them, which halves the work.
    # `along` is M A⁻¹ x, and `overlap` is M A⁻¹ Mᵀ.
    if test.shape[2] <= training.size:
        means = training.mean_difference if two else training.class_means - training.mean[:, None]
        directions = _solve_rows(_covariance(training, shrinkage), means)
        along = project(directions, test - training.mean)
        overlap = dot(directions, means) if two else directions @ means.mT
    else:
        averages = training.members.astype(test.dtype) * training.per_trial - 1 / training.size
        averages = np.diff(averages, axis=1) if two else averages
        gram, with_test = _grams(training, test, shrinkage)
        duals = _solve_rows(gram, np.broadcast_to(averages, (len(gram), *averages.shape)))
        along = project(duals, with_test)
        overlap = training.size * (averages - shrinkage * duals) @ averages.mT

    if two:
        first, second = shares[:, :1], shares[:, 1:]
        evidence = np.zeros((*along.shape[:2], 2, along.shape[3]), along.dtype)
        along -= 0.5 * (first - second) * overlap
        np.divide(along, np.maximum(1 - first * second * overlap, 1e-9), out=evidence[:, :, 1:])
        return evidence
    # M Σ⁻¹ x = D⁻¹ (D⁻¹ − overlap)⁻¹ along, and M Σ⁻¹ Mᵀ likewise from `overlap`.
    inverse_shares = 1 / np.maximum(shares, 1e-6)
    correction = inverse_shares * solve(
        inverse_shares * np.eye(training.classes, dtype=along.dtype) - overlap
    )
    return correction @ along - 0.5 * dot(correction, overlap)


def ridge(training: Training, test: np.ndarray, shrinkage: float = 0.1) -> np.ndarray:
    """Least squares with a penalty of `shrinkage` × trials on the squared weights."""
    shrinkage = max(shrinkage, LEAST_SHRINKAGE)
    level = training.labels.mean(axis=1, keepdims=True)
    targets = ((training.labels - level) / training.size).astype(test.dtype)
    if test.shape[2] <= training.size:
        covariances = (targets @ (training.features - training.mean))[:, :, None]
        fitted = project(_solve_rows(_covariance(training, shrinkage), covariances), test - training.mean)
    else:
        gram, with_test = _grams(training, test, shrinkage)
        targets = np.broadcast_to(targets[:, None], (len(gram), len(targets), 1, training.size))
        fitted = project(_solve_rows(gram, targets), with_test)
    return fitted + level[..., None]


def _covariance(training: Training, shrinkage: float) -> np.ndarray:
    """A in the features' own units, [cell, feature, feature]."""
    matrix = training.block.products(training.index) * (1 / training.size)
    matrix -= training.mean.mT * training.mean
    np.einsum("cff->cf", matrix)[:] = (training.variance + shrinkage / training.gain**2)[:, 0]
    return matrix


def _grams(training: Training, test: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """Z Zᵀ / n + λI for the scaled training trials Z, and the test trials' products with Z."""
    scaled = training.centred(training.features)
    gram = scaled @ scaled.mT
    gram *= 1 / training.size
    np.einsum("ctt->ct", gram)[:] += shrinkage
    return gram, training.centred(test) @ scaled.mT


def _solve_rows(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return solve(matrix, rows.reshape(len(rows), -1, rows.shape[-1])).reshape(rows.shape)
