"""Testing a decoder in another condition than it was trained in, where all rates may be higher or lower."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...features.matrix import Features
from ...features.selection import Selection
from ..fields.decoding import DecodingRequest
from .trials import trial_conditions, trial_roles


def tested_conditions(request: DecodingRequest, selection: Selection) -> list[np.ndarray]:
    """bool [trial] for each tested condition of a transfer; none if any tested trial may also train."""
    if not request.transfers:
        return []
    trainable, testable = trial_roles(request, selection)
    if (trainable & testable).any():
        return []
    condition = trial_conditions(request, selection)
    return [testable & (condition == each) for each in np.unique(condition[testable])]


def with_matched_means(features: Features, codes: np.ndarray, tested: Sequence[np.ndarray]) -> Features:
    """Shift each tested condition to the mean that the training trials have for the same mix of classes.

    Parameters
    ----------
    features : Features
    codes : int array [trial]
        The classes. Of a tested condition only their numbers are used, which a permutation keeps.
    tested : sequence of bool arrays [trial]
        The conditions. All other trials train, and stay as they are.

    Returns
    -------
    Features
    """
    if not tested:
        return features
    values, trains = features.values.copy(), ~np.any(tested, axis=0)
    trained = np.bincount(codes[trains], minlength=codes.max() + 1)
    for rows in tested:
        weights = (np.bincount(codes[rows], minlength=len(trained)) / np.maximum(trained, 1))[codes] * trains
        if weights.any():
            shift = (weights / weights.sum() - rows / rows.sum()).astype(values.dtype) @ features.values
            values[:, rows] += shift[:, None]
    return replace(features, values=values)
