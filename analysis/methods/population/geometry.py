"""The geometry of class means, on plain arrays: principal axes, and distances without the bias of noise."""

import numpy as np

from ...decoding.training import Training


def soft_gains(rates: np.ndarray) -> np.ndarray:
    """[unit]: 1 / √(its variance over trials + the units' mean variance), for `rates` [bin, trial, unit].

    Loud units then do not dominate, and units that hardly fire are not inflated.
    """
    variances = rates.var(axis=1).mean(axis=0)
    total = variances + variances.mean()
    return np.asarray(1 / np.sqrt(np.where(total > 0, total, 1)))


def class_means(rates: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """[class, bin, unit] from `rates` [bin, trial, unit]."""
    members = codes == np.arange(codes.max() + 1)[:, None]
    return np.asarray((members / members.sum(axis=1, keepdims=True)) @ rates).swapaxes(0, 1)


def principal_axes(points: np.ndarray, count: int) -> np.ndarray:
    """[unit, component] for centred `points` [point, unit]. Each axis has its largest weight positive.

    There are fewer than `count` if the points span fewer dimensions.
    """
    _, sizes, axes = np.linalg.svd(points, full_matrices=False)
    axes = axes[sizes > 1e-5 * sizes[0]][:count]
    signs = np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    return np.asarray((axes * signs).T)


class Distances:
    """Squared Euclidean distances between class means, per unit, from products of different trials only.

    This is the cross-validated distance with every trial as a fold. Noise does not bias it, so it is zero on
    average where the classes do not differ, and can be negative.

    Parameters
    ----------
    rates : array [bin, trial, unit]
    classes : int

    References
    ----------
    Walther et al. (2016), NeuroImage 137, 188–200.
    """

    def __init__(self, rates: np.ndarray, classes: int) -> None:
        centred = (rates - rates.mean(axis=1, keepdims=True)) / np.float32(np.sqrt(rates.shape[2]))
        squares = centred * centred
        self.classes = classes
        # Each trial's squared length rides along as a last feature, so that one product gives both sums.
        self._values = np.concatenate([centred, squares.sum(axis=2, keepdims=True)], axis=2, dtype=np.float32)
        # [bin]: proportional to the spread of a distance under noise. It uses no labels.
        self.spread = np.sqrt((squares.mean(axis=1, dtype=np.float64) ** 2).sum(axis=1))
        self.spread[self.spread == 0] = np.inf

    def _moments(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means [bin, permutation, class, unit], their squared lengths, and the noise's part in those."""
        fit = Training.of(self._values, labels, self.classes)
        moments, sizes = fit.class_means, fit.class_sizes[..., 0]
        means = moments[..., :-1]
        lengths = np.einsum("...u,...u->...", means, means).astype(np.float64)
        return means, lengths, (moments[..., -1] - lengths) / np.maximum(sizes - 1, 1)

    def between_pairs(self, codes: np.ndarray) -> np.ndarray:
        """[bin, class, class] for the classes `codes` [trial]."""
        means, lengths, noise = (each[:, 0] for each in self._moments(codes[None]))
        own = lengths - noise
        return np.asarray(
            (own[:, :, None] + own[:, None] - 2 * means @ means.mT) * (1 - np.eye(self.classes))
        )

    def mean_over_pairs(self, labels: np.ndarray) -> np.ndarray:
        """[bin, permutation] for `labels` [permutation, trial]."""
        (means, lengths, noise), count = self._moments(labels), self.classes
        total = means.sum(axis=2)
        summed = (count * lengths - (count - 1) * noise).sum(axis=2) - np.einsum(
            "...u,...u->...", total, total
        )
        return np.asarray(summed / (count * (count - 1) / 2))
