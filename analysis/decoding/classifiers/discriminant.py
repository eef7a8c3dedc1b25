"""Linear discriminant analysis and ridge regression, which invert one matrix for all permutations.

With T the total covariance and λ the shrinkage, A = T + λI does not depend on the labels. The within-class
covariance plus λI is A − MᵀDM, for centred class means M and class shares D: a correction of low rank.
With more features than trials the same products come from the trials' Gram matrix instead.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..linalg import inverse_root, is_few, solve
from ..sums import sum_by_class
from ..training import Training
from .closed_form import dot, project

LEAST_SHRINKAGE = 1e-8  # keeps constant and duplicated features solvable
# The adaptive shrinkage is the base + the slope × features / training trials. See benchmarks/accuracy.py.
BASE_SHRINKAGE, SHRINKAGE_SLOPE = 0.1, 3

# M A⁻¹ in some basis; the map from any mix of its rows to their products with the test trials; and M A⁻¹ Mᵀ.
# Two classes have one direction between them, so their M is one row.
_Solved = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray], np.ndarray]


def lda(training: Training, test: np.ndarray, shrinkage: float | None = None) -> np.ndarray:
    """Linear discriminant analysis with equal priors.

    Parameters
    ----------
    training : Training
    test : array [window, test, feature]
    shrinkage : float, optional
        Added to the diagonal of the scaled features' within-class covariance; by default, adaptive.

    Returns
    -------
    array [window, permutation, class, test]
        Log likelihoods, up to a constant for each trial.

    References
    ----------
    Fisher (1936), Annals of Eugenics 7, 179-188.
    """
    shares = training.class_sizes.astype(test.dtype) / training.size
    rows = len(shares) * (1 if training.classes == 2 else training.classes)
    form = _by_features if test.shape[2] <= training.size or is_few(rows, training.size) else _by_trials
    directions, on_test, overlap = form(training, test, shrinkage)
    if training.classes == 2:
        first, second, along = shares[:, :1], shares[:, 1:], on_test(directions)
        decision_values = np.zeros((*along.shape[:2], 2, along.shape[3]), along.dtype)
        along -= 0.5 * (first - second) * overlap
        np.divide(along, np.maximum(1 - first * second * overlap, 1e-9), out=decision_values[:, :, 1:])
        return decision_values
    # M Σ⁻¹ = D⁻¹ (D⁻¹ − overlap)⁻¹ M A⁻¹
    inverse_shares = 1 / np.maximum(shares, 1e-6)
    correction = solve(inverse_shares * np.eye(training.classes, dtype=overlap.dtype) - overlap)
    correction *= inverse_shares
    decision_values = on_test(correction @ directions)
    decision_values -= 0.5 * dot(correction, overlap)
    return decision_values


def _by_features(training: Training, test: np.ndarray, shrinkage: float | None) -> _Solved:
    two = training.classes == 2
    means = training.mean_difference if two else training.centred_means
    if test.shape[2] <= training.size:
        directions = _solve_rows(shrunk_covariance(training, shrinkage), means)
    else:
        averages = _averaging(training, test.dtype) @ training.members
        directions = _through_trials(training, training.size * averages - (not two), shrinkage)
    overlap = dot(directions, means) if two else directions @ means.mT
    return directions, partial(project, features=training.centred(test, scaled=False)), overlap


def _by_trials(training: Training, test: np.ndarray, shrinkage: float | None) -> _Solved:
    """With M = S Z for the averaging rows S, and G = Z Zᵀ + nλI: M A⁻¹ Mᵀ = n (S Sᵀ − nλ S G⁻¹ Sᵀ)."""
    size, classes, mix = training.size, training.classes, _averaging(training, test.dtype)
    root = inverse_root(_gram(training, shrinkage))
    basis = np.concatenate([root, root @ (root.mT @ _with_test(training, test))], axis=2)
    sums = sum_by_class(basis, training.labels, classes, upper=True)
    whitened, on_tested = np.split(sums.reshape(len(root), len(mix), classes, -1), [size], axis=3)
    within = mix @ np.vecdot(whitened[..., None, :], whitened[..., None, :, :]) @ mix.mT
    within *= size * _by_window(training, shrinkage)[..., None]
    overlap = size * (mix @ (training.class_sizes * mix.mT) - within)
    return size * (mix @ on_tested), np.asarray, overlap  # the test trials are the basis already


def _averaging(training: Training, dtype: np.dtype) -> np.ndarray:
    """[permutation, row, class]: the mix of the classes' sums that gives each row of M."""
    mix = np.array([[-1, 1]] if training.classes == 2 else np.eye(training.classes), dtype)
    return np.asarray(mix * training.per_trial.mT)


def ridge(training: Training, test: np.ndarray, shrinkage: float | None = None) -> np.ndarray:
    """Ridge regression.

    Parameters
    ----------
    training : Training
    test : array [window, test, feature]
    shrinkage : float, optional
        The penalty on the squared weights is `shrinkage` × training trials; by default, adaptive.

    Returns
    -------
    array [window, permutation, 1, test]
        The predicted values.

    References
    ----------
    Hoerl and Kennard (1970), Technometrics 12, 55-67.
    """
    level = training.labels.mean(axis=1, keepdims=True)
    targets = (training.labels - level).astype(test.dtype)
    if test.shape[2] <= training.size:
        covariances = (targets / training.size @ (training.features - training.mean))[:, :, None]
        weights = _solve_rows(shrunk_covariance(training, shrinkage), covariances)
    else:
        weights = _through_trials(training, targets[:, None], shrinkage)
    return np.asarray(project(weights, test - training.mean) + level[..., None])


def _by_window(training: Training, shrinkage: float | None) -> np.ndarray:
    """The shrinkage [window, 1, 1]. The adaptive one uses no labels, and ignores constant features.

    It is relative to the scaled features' mean variance, so that their unit does not matter.
    """
    variance = training.variance
    if shrinkage is not None:
        return np.full((len(variance), 1, 1), max(shrinkage, LEAST_SHRINKAGE), variance.dtype)
    varying = (variance > 0).sum(axis=2, keepdims=True, dtype=variance.dtype)
    total = dot(variance, training.gain**2)
    adaptive = total * (BASE_SHRINKAGE / np.maximum(varying, 1) + SHRINKAGE_SLOPE / training.size)
    return adaptive + (varying == 0)


def shrunk_covariance(training: Training, shrinkage: float | None) -> np.ndarray:
    """The shrunk total covariance A [window, feature, feature], in the features' own units."""
    matrix = training.block.covariances(training.index)
    diagonal = training.variance + _by_window(training, shrinkage) / training.gain**2
    np.einsum("cff->cf", matrix)[:] = diagonal[:, 0]
    return matrix


def _gram(training: Training, shrinkage: float | None) -> np.ndarray:
    """The shrunk Gram matrix G of the scaled trials, [window, trial, trial]."""
    gram = training.gram()
    np.einsum("ctt->ct", gram)[:] += training.size * _by_window(training, shrinkage)[:, 0]
    return gram


def _with_test(training: Training, test: np.ndarray) -> np.ndarray:
    """[window, trial, test]: the products of the scaled training and test trials."""
    weighted = training.centred(test) * training.gain
    products = (training.block.features @ weighted.mT).take(training.split.train, axis=1)
    return products - training.mean @ weighted.mT


def _through_trials(training: Training, targets: np.ndarray, shrinkage: float | None) -> np.ndarray:
    """Ridge weights [window, permutation, row, feature] in the features' own units: `targets` G⁻¹ Z.

    `targets` [permutation, row, trial] sum to zero over the training trials.
    """
    features = training.block.features
    duals = _solve_rows(_gram(training, shrinkage), np.broadcast_to(targets, (len(features), *targets.shape)))
    of_all = np.zeros((*duals.shape[:3], features.shape[1]), duals.dtype)
    of_all[..., training.split.train] = duals
    weights = project(of_all, features.mT) - duals.sum(axis=3, keepdims=True) * training.mean[:, None]
    weights *= (training.gain**2)[:, None]
    return weights


def _solve_rows(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return solve(matrix, rows.reshape(len(rows), -1, rows.shape[-1])).reshape(rows.shape)
