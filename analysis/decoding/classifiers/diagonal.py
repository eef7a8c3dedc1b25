"""Linear discriminant analysis of features that are independent within a class.

That holds by construction for a pseudo-population of units that were each recorded alone. Their measured
covariances would be noise, so leaving them out reads at least as much, and needs no matrix to be inverted.
"""

import numpy as np

from ..kernels import index, kernel
from ..plan import Plan
from ..training import Training
from .closed_form import dot, project

RIDGE = 0.1  # added to each within-class variance, as a share of the varying features' mean variance
_VECTORS = 32  # features are padded to a multiple of this, so that no loop has a scalar remainder


def diagonal_lda(training: Training, test: np.ndarray) -> np.ndarray:
    """Linear discriminant analysis with equal priors and a diagonal covariance, on unscaled features.

    Parameters
    ----------
    training : Training
    test : array [window, test, feature]

    Returns
    -------
    array [window, permutation, class, test]
        Log likelihoods, up to a constant for each trial.

    References
    ----------
    Dudoit, Fridlyand and Speed (2002), Journal of the American Statistical Association 97, 77-87.
    """
    means, variance = training.centred_means, training.variance[:, None]
    varying = (variance > 0).sum(axis=3, keepdims=True, dtype=variance.dtype)
    ridge = RIDGE * variance.sum(axis=3, keepdims=True) / np.maximum(varying, 1) + (varying == 0)
    between = (training.class_sizes.astype(test.dtype) / training.size).mT @ means**2
    weights = means * (variance > 0) / (variance - between + ridge)
    return project(weights, training.centred(test, scaled=False)) - 0.5 * dot(weights, means)


def of_pseudo_trials(features: np.ndarray, plan: Plan) -> list[np.ndarray]:
    """`diagonal_lda` for every split of a plan with donors and one permutation, from the real trials.

    Each permutation of a pseudo-population pieces its trials together anew. Doing that and all the fits in
    one pass over a window is several times faster than NumPy's separate passes.
    """
    assert plan.donors is not None
    (parts, in_training), tests = plan.parts, [split.test for split in plan.splits]
    bounds, test_bounds = (np.cumsum([0, *map(len, rows)]) for rows in (parts, tests))
    width = features.shape[2]
    decision_values = np.empty((len(features), 1, plan.classes, test_bounds[-1]), features.dtype)
    _decide(
        np.ascontiguousarray(features).reshape(len(features), -1),
        (plan.donors * width + np.arange(width)).astype(np.uint32, order="C"),
        plan.labels[0],
        (np.concatenate(parts), bounds),
        np.ascontiguousarray(in_training),
        np.ascontiguousarray(plan.class_sizes[:, 0]),
        (np.concatenate(tests), test_bounds),
        decision_values[:, 0],
    )
    return np.split(decision_values, test_bounds[1:-1], axis=3)


@kernel
def _decide(
    features: np.ndarray,
    places: np.ndarray,
    labels: np.ndarray,
    parts: tuple[np.ndarray, np.ndarray],
    in_training: np.ndarray,
    class_sizes: np.ndarray,
    tests: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """Fill `out` [window, class, test]. `places` [trial, feature] index each window's flat `features`.

    `parts` and `tests` are rows, and the bounds that cut them into sets.
    """
    (trials, width), (splits, classes) = places.shape, class_sizes.shape
    padded = -(-width // _VECTORS) * _VECTORS
    values = np.zeros((trials, padded), features.dtype)
    # The rows are each class's sums, and then the sum of all squares.
    by_part = np.empty((in_training.shape[1], classes + 1, padded), features.dtype)
    sums, weights = np.empty_like(by_part[0]), np.empty_like(by_part[0])
    offsets = np.empty(classes, features.dtype)
    for window in range(len(features)):
        for trial in range(trials):
            for at in range(width):
                values[trial, at] = features[window, places[trial, at]]
        by_part[:] = 0
        for part in range(len(by_part)):
            for trial in parts[0][parts[1][part] : parts[1][part + 1]]:
                row, own, squares = values[trial], by_part[part, labels[trial]], by_part[part, classes]
                for at in range(padded):
                    own[at] += row[at]
                    squares[at] += row[at] * row[at]
        for split in range(splits):
            total = sums.ravel()
            total[:] = 0
            for part in range(len(by_part)):
                if in_training[split, part]:
                    added = by_part[part].ravel()
                    for at in range(len(total)):
                        total[at] += added[at]
            _fit(sums, class_sizes[split], weights, offsets)
            for place in range(tests[1][split], tests[1][split + 1]):
                trial = index(tests[0][place])
                for code in range(classes):
                    value = offsets[code]
                    for at in range(padded):
                        value += weights[code, at] * values[trial, at]
                    out[window, code, place] = value


@kernel
def _fit(sums: np.ndarray, sizes: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> None:
    """Fill `weights` [class, feature] and `offsets` [class] from one training set's `sums`."""
    real, classes, width = sums.dtype.type, len(sizes), sums.shape[1]
    share, rounding = real(1 / sizes.sum()), real(16 * np.finfo(sums.dtype).eps)
    mean, explained = np.zeros(width, sums.dtype), np.zeros(width, sums.dtype)
    precision = np.empty(width, sums.dtype)
    for code in range(classes):
        per_trial = real(1 / max(sizes[code], 1))
        for at in range(width):
            weights[code, at] = sums[code, at] * per_trial
            mean[at] += sums[code, at] * share
            explained[at] += sums[code, at] * share * weights[code, at]
    total, varying = real(0), real(0)
    for at in range(width):
        square = sums[classes, at] * share
        precision[at] = square - mean[at] * mean[at] > rounding * square
        total += precision[at] * (square - mean[at] * mean[at])
        varying += precision[at]
    ridge = real(RIDGE * total / varying if varying else 1)
    for at in range(width):
        precision[at] /= max(sums[classes, at] * share - explained[at], real(0)) + ridge
    for code in range(classes):
        offset = real(0)
        for at in range(width):
            centred = weights[code, at] - mean[at]
            weights[code, at] = centred * precision[at]
            offset -= weights[code, at] * (mean[at] + real(0.5) * centred)
        offsets[code] = offset
