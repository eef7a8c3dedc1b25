"""The Gram matrix of each training set: the products of its centred, scaled trials.

Most spike counts in a short window are zero. Products are then taken before centring, over the other counts
alone and for several splits in one pass, and are centred afterwards.
"""

import numpy as np

from ..work import checkpoint, chunks
from .kernels import index, kernel
from .lanes import LANES, add_product, empty_lanes, load, spread, store
from .plan import Plan, lazy

_PRODUCTS_AT_ONCE = 4_000_000_000  # a fraction of a second, after which the work can be cancelled
_SPLITS_AT_ONCE = 5  # their running sums fit in the processor's registers
_MOST_SPARSE_TRIALS = 2_000  # 80 MB of products
_MOST_OFFSET = 2  # squared means over variances, beyond which centring afterwards would lose a digit


def dense_gram(scaled: np.ndarray) -> np.ndarray:
    """[window, trial, trial], of centred and scaled features [window, trial, feature]."""
    windows, trials, width = scaled.shape
    first, *others = chunks(width, max(256, _PRODUCTS_AT_ONCE // (windows * trials**2)))
    gram = scaled[..., first] @ scaled[..., first].mT
    for part in others:
        checkpoint()
        gram += scaled[..., part] @ scaled[..., part].mT
    return gram


class SparseGrams:
    """The Gram matrices of a plan's training sets, from the nonzero `features` [window, trial, feature].

    `mean`, `variance` and `gain` are the training sets', each [split, window, 1, feature].
    """

    def __init__(
        self, features: np.ndarray, plan: Plan, mean: np.ndarray, variance: np.ndarray, gain: np.ndarray
    ) -> None:
        self._features, self._plan = np.ascontiguousarray(features), plan
        self._mean, self._variance = mean[:, :, 0], variance[:, :, 0]
        self._weights = gain[:, :, 0] ** 2 * (self._variance > 0)
        self._latest: tuple[int, np.ndarray, np.ndarray] | None = None

    @lazy
    def _is_nonzero(self) -> np.ndarray:
        return self._features != 0

    @lazy
    def suits(self) -> np.ndarray:
        """[split, window]: where this is accurate, and faster than `dense_gram`.

        Only that window's training trials decide, so that nothing else affects a fit even by rounding.
        """
        (_, trials, width), trains = self._features.shape, self._plan.trains
        if self._features.dtype != np.float32 or trials > _MOST_SPARSE_TRIALS:
            return np.zeros(self._mean.shape[:2], bool)
        sizes = trains.sum(axis=1, keepdims=True)
        density = trains @ self._is_nonzero.sum(axis=2, dtype=np.int32).T / (sizes * width)
        passes = -(-len(trains) // _SPLITS_AT_ONCE)
        is_faster = density * passes * _SPLITS_AT_ONCE * trials**2 < len(trains) * sizes**2
        offset, spread_out = (np.vecdot(self._weights, each) for each in (self._mean**2, self._variance))
        return np.asarray(is_faster & (offset <= _MOST_OFFSET * spread_out))

    @lazy
    def _nonzero(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Compressed sparse rows: where each window's trials start, and their columns and values."""
        windows, trials, width = self._features.shape
        places = np.flatnonzero(self._is_nonzero)
        starts = np.searchsorted(places, np.arange(windows * trials + 1) * width)
        return starts, (places % width).astype(np.uint32), self._features.take(places)

    def gram(self, split: int) -> np.ndarray:
        """[window, trial, trial]: the upper triangles, in the windows that it `suits`."""
        group, place = divmod(split, _SPLITS_AT_ONCE)
        latest = self._latest
        if latest is None or latest[0] != group:
            latest = self._latest = (group, *self._uncentred(group))
        rows = self._plan.splits[split].train
        out = np.empty((len(self._features), len(rows), len(rows)), np.float32)
        _centre(latest[1], latest[2], place, rows, self.suits[split], out)
        return out

    def _uncentred(self, group: int) -> tuple[np.ndarray, np.ndarray]:
        """Some splits' products of all trials [window, split, trial, trial], and each trial's offset."""
        windows, trials, width = self._features.shape
        splits = np.minimum(group * _SPLITS_AT_ONCE + np.arange(_SPLITS_AT_ONCE), len(self._mean) - 1)
        weights, mean = self._weights[splits].swapaxes(0, 1), self._mean[splits].swapaxes(0, 1)
        by_feature, suited = np.ascontiguousarray(weights.mT), np.flatnonzero(self.suits[splits].any(axis=0))
        products = empty_lanes((windows, _SPLITS_AT_ONCE, trials, -(-trials // LANES)))
        starts, columns, values = self._nonzero
        for part in chunks(products.shape[3], _PRODUCTS_AT_ONCE // (windows * trials * width * LANES)):
            checkpoint()
            _multiply(starts, columns, values, by_feature, suited, part.start, part.stop, products)
        # Centring subtracts both trials' products with the mean, and adds the mean's own.
        offsets = (weights * mean) @ self._features.mT - 0.5 * np.vecdot(weights * mean, mean)[..., None]
        return products.reshape(*products.shape[:3], -1), np.ascontiguousarray(offsets)


@kernel
def _multiply(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    windows: np.ndarray,
    first_block: int,
    stop_block: int,
    out: np.ndarray,
) -> None:
    """Fill the upper triangles of `out` [window, split, trial, block of trials, lane] with the products.

    A block's trials lie in the lanes, and meet each earlier trial's nonzero values. `weights` are [window,
    feature, split].
    """
    trials, in_block, zero = out.shape[2], empty_lanes((weights.shape[1],)), spread(0)
    for window in windows:
        own = starts[window * trials :]
        for block in range(first_block, stop_block):
            first, stop = block * LANES, min((block + 1) * LANES, trials)
            in_block[:] = 0
            for trial in range(first, stop):
                for at in range(index(own[trial]), index(own[trial + 1])):
                    in_block[columns[at], trial - first] = values[at]
            for trial in range(stop):
                a = b = c = d = e = zero
                for at in range(index(own[trial]), index(own[trial + 1])):
                    feature = columns[at]
                    product = add_product(zero, spread(values[at]), load(in_block, (feature,)))
                    a = add_product(a, product, spread(weights[window, feature, 0]))
                    b = add_product(b, product, spread(weights[window, feature, 1]))
                    c = add_product(c, product, spread(weights[window, feature, 2]))
                    d = add_product(d, product, spread(weights[window, feature, 3]))
                    e = add_product(e, product, spread(weights[window, feature, 4]))
                for split, total in enumerate((a, b, c, d, e)):
                    store(out, (window, split, trial, block), total)


@kernel
def _centre(
    products: np.ndarray,
    offsets: np.ndarray,
    split: int,
    rows: np.ndarray,
    suits: np.ndarray,
    out: np.ndarray,
) -> None:
    """Copy the products of `rows` to the upper triangles of `out`, less both trials' offsets."""
    for window in np.flatnonzero(suits):
        own = offsets[window, split][rows]
        for row in range(len(rows)):
            source, offset = products[window, split, rows[row]], own[row]
            for column in range(index(row), index(len(rows))):
                out[window, row, column] = source[index(rows[column])] - own[column] - offset
