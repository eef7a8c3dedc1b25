"""The weights of `lda` for a tile of permutations, from whitened class sums.

Let S be the whitened, centred sums of every class but the first, n the training trials, m their number in
those classes, and m₀ in the first. For a whitened test trial z, the classes' leads over the first are n times
`weights` z + `offsets`. Two forms give them, and each inverts one matrix: of the classes, or of the features.
"""

import numpy as np

from ...decoding.kernels import kernel
from ...decoding.lanes import LANES, add_product, empty_lanes, load, spread, store


@kernel
def weigh_by_classes(
    sums: np.ndarray, sizes: np.ndarray, matrix: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> None:
    """With J = (n diag(m) − m mᵀ − S Sᵀ)⁻¹, the weights are J S.

    The offset of class c is (J m)_c − n J_cc / 2 + (1 / m_c − 1 / m₀) / 2. J is found in `matrix`, in double
    precision, so that classes tie where no unit fires.
    """
    (others, width, _), trials = sums.shape, np.float64(sizes[:, 0].sum())
    for row in range(others):  # until the last line, `offsets` carries values between vectors and doubles
        for column in range(row + 1):
            overlap, diagonal = spread(0), trials if row == column else 0.0
            for feature in range(width):
                overlap = add_product(overlap, load(sums, (row, feature)), load(sums, (column, feature)))
            store(offsets, (row,), overlap)
            for lane in range(LANES):
                between = sizes[row + 1, lane] * (diagonal - sizes[column + 1, lane])
                matrix[row, column, lane] = between - offsets[row, lane]
    _invert(matrix)
    for row in range(others):
        weights[row] = 0
        for lane in range(LANES):
            balance = 1.0 / sizes[row + 1, lane] - 1.0 / sizes[0, lane]
            matrix[others, 0, lane] = (balance - trials * matrix[row, row, lane]) / 2
        for column in range(others):
            for lane in range(LANES):
                matrix[others, 0, lane] += matrix[row, column, lane] * sizes[column + 1, lane]
                offsets[row, lane] = matrix[row, column, lane]
            factor = load(offsets, (row,))
            for feature in range(width):
                so_far = load(weights, (row, feature))
                store(weights, (row, feature), add_product(so_far, factor, load(sums, (column, feature))))
        for lane in range(LANES):
            offsets[row, lane] = matrix[others, 0, lane]


@kernel
def weigh_by_features(
    sums: np.ndarray, sizes: np.ndarray, matrix: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> None:
    """With the rows of D each class's mean less the first's, the weights are D (n I − Sᵀ D)⁻¹.

    The offsets put a lead of zero midway between the two means.
    """
    (others, width, _), trials = sums.shape, sizes[:, 0].sum()
    differences, first, inverse = empty_lanes((others, width)), empty_lanes((width,)), empty_lanes((width,))
    first[:] = 0
    for code in range(others):
        for feature in range(width):
            for lane in range(LANES):
                first[feature, lane] -= sums[code, feature, lane] / sizes[0, lane]
    for code in range(others):
        for feature in range(width):
            for lane in range(LANES):
                mean = sums[code, feature, lane] / sizes[code + 1, lane]
                differences[code, feature, lane] = mean - first[feature, lane]
    for row in range(width):
        for column in range(row + 1):
            between = spread(0)
            for code in range(others):
                between = add_product(between, load(sums, (code, row)), load(differences, (code, column)))
            store(inverse, (column,), between)
            for lane in range(LANES):
                matrix[row, column, lane] = trials * (row == column) - inverse[column, lane]
    _invert(matrix)
    offsets[:] = 0
    for row in range(width):
        for column in range(width):
            for lane in range(LANES):
                inverse[column, lane] = matrix[row, column, lane]
        for code in range(others):
            weight = spread(0)
            for column in range(width):
                weight = add_product(weight, load(inverse, (column,)), load(differences, (code, column)))
            store(weights, (code, row), weight)
            for lane in range(LANES):
                midway = first[row, lane] + differences[code, row, lane] / 2
                offsets[code, lane] -= weights[code, row, lane] * midway


@kernel
def _invert(matrix: np.ndarray) -> None:
    """Invert positive definite matrices, given by their lower triangles, by Gauss–Jordan elimination.

    It works in place, and the last row is scratch.
    """
    size = matrix.shape[1]
    for row in range(size):
        for column in range(row):
            for lane in range(LANES):
                matrix[column, row, lane] = matrix[row, column, lane]
    for pivot in range(size):
        for lane in range(LANES):
            matrix[size, 0, lane] = 1 / matrix[pivot, pivot, lane]
            matrix[pivot, pivot, lane] = 1
        for column in range(size):
            for lane in range(LANES):
                matrix[pivot, column, lane] *= matrix[size, 0, lane]
        for row in range(size):
            if row != pivot:
                for lane in range(LANES):
                    matrix[size, 0, lane] = matrix[row, pivot, lane]
                    matrix[row, pivot, lane] = 0
                for column in range(size):
                    for lane in range(LANES):
                        matrix[row, column, lane] -= matrix[size, 0, lane] * matrix[pivot, column, lane]
