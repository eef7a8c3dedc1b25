"""Sums over trials that a kernel finds sooner than a matrix product would."""

import numpy as np

from .linalg import VECTOR, index, kernel, padded, subtract_rows


@kernel
def sum_powers(features: np.ndarray, rows: np.ndarray, bounds: np.ndarray, sums: np.ndarray) -> None:
    """Add the values and their squares to `sums` [part, cell, power, feature], in double precision."""
    for cell in range(len(features)):
        for part in range(len(sums)):
            first, stop = bounds[part], bounds[part + 1]
            for place in range(first, stop - 3, 4):
                i, j = index(rows[place]), index(rows[place + 1])
                k, m = index(rows[place + 2]), index(rows[place + 3])
                for column in range(features.shape[2]):
                    a, b = np.float64(features[cell, i, column]), np.float64(features[cell, j, column])
                    c, d = np.float64(features[cell, k, column]), np.float64(features[cell, m, column])
                    sums[part, cell, 0, column] += a + b + c + d
                    sums[part, cell, 1, column] += a * a + b * b + c * c + d * d
            for place in range(stop - (stop - first) % 4, stop):
                for column in range(features.shape[2]):
                    a = np.float64(features[cell, index(rows[place]), column])
                    sums[part, cell, 0, column] += a
                    sums[part, cell, 1, column] += a * a


def sum_by_class(
    values: np.ndarray, labels: np.ndarray, classes: int, upper: bool = False, out: np.ndarray | None = None
) -> np.ndarray:
    """[cell, labelling × class, column] from `values` [cell, trial, column] and `labels` [labelling, trial].

    The cost does not grow with the classes. With `upper`, the values below the diagonal are all zero.
    """
    cells, _, width = values.shape
    out = np.empty((cells, len(labels) * classes, width), values.dtype) if out is None else out
    values, labels = np.ascontiguousarray(values), np.ascontiguousarray(labels, np.int64)
    _sum_by_class(values, labels, upper, out.reshape(cells, -1, classes, width))
    return out


@kernel
def _sum_by_class(values: np.ndarray, labels: np.ndarray, upper: bool, out: np.ndarray) -> None:
    """The largest class gets what the others leave of the total."""
    (cells, trials, width), classes = values.shape, out.shape[2]
    rows, sums = padded(trials + 1, width, values.dtype), padded(classes + 1, width, values.dtype)
    members, sizes = np.empty((classes, trials + 3), np.uint64), np.zeros(classes, np.int64)
    stop, total = index(rows.shape[1]), index(classes)
    for cell in range(cells):
        for at in range(stop):
            sums[total, at] = 0
        for trial in range(trials):
            for at in range(width):
                rows[trial, at] = values[cell, trial, at]
                sums[total, at] += values[cell, trial, at]
        for labelling in range(len(labels)):
            largest = 0
            for trial in range(trials):
                own = index(labels[labelling, trial])
                members[own, index(sizes[own])] = trial
                sizes[own] += 1
            for code in range(classes):
                largest = code if sizes[code] > sizes[largest] else largest
            for at in range(width):
                out[cell, labelling, largest, at] = sums[total, at]
            for code in range(classes):
                size, sizes[code] = sizes[code], 0
                if code == largest:
                    continue
                for place in range(size, size + 3):
                    members[code, place] = trials  # a row of zeros fills the last four
                for at in range(stop):
                    sums[code, at] = 0
                for place in range(0, size, 4):
                    i, j = members[code, place], members[code, place + 1]
                    k, m = members[code, place + 2], members[code, place + 3]
                    for at in range(index(np.int64(i) // VECTOR * VECTOR * upper), stop):
                        sums[code, at] += rows[i, at] + rows[j, at] + rows[k, at] + rows[m, at]
                for at in range(width):
                    out[cell, labelling, code, at] = sums[code, at]
                    out[cell, labelling, largest, at] -= sums[code, at]


@kernel
def covariances(
    features: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    in_training: np.ndarray,
    means: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the upper triangles of `out` [split, cell, feature, feature].

    Part `p` is `rows[bounds[p]:bounds[p + 1]]`, and `in_training` [split, part] adds the parts up.
    `means` is [split, cell, 1, feature].
    """
    (cells, _, width), (splits, parts) = features.shape, in_training.shape
    firsts, shares, mix = (
        np.zeros(parts + 1, np.int64),
        np.zeros(splits, out.dtype),
        padded(parts, splits, out.dtype),
    )
    for part in range(parts):
        firsts[part + 1] = firsts[part] + (bounds[part + 1] - bounds[part] + 3) // 4 * 4
        for split in range(splits):
            mix[part, split] = in_training[split, part]
            shares[split] += in_training[split, part] * (bounds[part + 1] - bounds[part])
    total = int(firsts[parts])
    values, order = padded(total, width, out.dtype), np.arange(total + len(mix))
    stop = values.shape[1]
    strip, by_part, by_split = (
        padded(width, width, out.dtype),
        padded(parts, 4 * stop, out.dtype),
        padded(splits, 4 * stop, out.dtype),
    )
    for cell in range(cells):
        for part in range(parts):
            for place in range(bounds[part + 1] - bounds[part]):
                row, source = index(firsts[part] + place), index(rows[bounds[part] + place])
                for column in range(width):
                    values[row, column] = features[cell, source, column]
        # Four rows of the triangle at a time, which stay in the processor's cache from part to split.
        for first in range(0, width, 4):
            start = first // VECTOR * VECTOR
            span = stop - start
            for part in range(parts):
                own = values[firsts[part] : firsts[part + 1]]
                subtract_rows(strip, first, own, order, own, len(own), start, stop)
                for row in range(4):
                    for column in range(index(span)):
                        by_part[part, index(row * span) + column] = strip[first + row, index(start) + column]
                    for column in range(index(start), index(stop)):
                        strip[first + row, column] = 0
            for split in range(len(by_split)):
                for column in range(4 * span):
                    by_split[split, column] = 0
            for split in range(0, splits, 4):
                subtract_rows(by_split, split, by_part, order, mix, parts, np.int64(0), 4 * span)
            for split in range(splits):
                share = out.dtype.type(1 / shares[split])
                for row in range(first, min(first + 4, width)):
                    mean, offset = means[split, cell, 0, row], index((row - first) * span - start)
                    for column in range(index(start), index(width)):
                        product = by_split[split, offset + column] * share
                        out[split, cell, row, column] = product - mean * means[split, cell, 0, column]


@kernel
def sparse_grams(
    features: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each split, the weighted products of its training trials, less the two trials' offsets.

    `features` is [trial, feature], `weights` [feature, split] and `offsets` [split, trial]. A split has
    `sizes[split]` rising `rows[split]`, and its upper triangle is written to the flat `out[split]`.
    Zeros cost nothing, and four splits share each pass over the other values.
    """
    (trials, width), splits = features.shape, len(sizes)
    by_feature, factors = padded(width, trials, features.dtype), padded(width, splits, features.dtype)
    products, picks = padded(splits, trials, features.dtype), np.zeros(len(factors) + 1, np.int64)
    places, stop = sizes.copy(), by_feature.shape[1]
    for trial in range(trials - 1, -1, -1):
        count, start = 0, trial // VECTOR * VECTOR
        for feature in range(width):
            picks[index(count)] = feature
            count += features[trial, feature] != 0
        for pick in range(count):
            feature = index(picks[pick])
            by_feature[feature, trial] = value = features[trial, feature]
            for split in range(splits):
                factors[pick, split] = -value * weights[feature, split]
        for pick in range(count, -(-count // 4) * 4):
            picks[pick] = 0
            for split in range(splits):
                factors[pick, split] = 0
        for split in range(len(products)):
            for column in range(index(start), index(stop)):
                products[split, column] = 0
        for split in range(0, splits, 4):
            subtract_rows(products, split, by_feature, picks, factors, count, start, stop)
        for split in range(splits):
            place, size = places[split] - 1, sizes[split]
            if place >= 0 and rows[split, place] == trial:
                places[split], own, first = place, offsets[split, trial], index(place * size)
                for column in range(index(place), index(size)):
                    other = index(rows[split, column])
                    out[split, first + column] = products[split, other] - offsets[split, other] - own
