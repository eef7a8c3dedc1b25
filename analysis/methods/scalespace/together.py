"""The joint map of several units under many permutations, by matrix products. Lanes: see `permuted`."""

import numpy as np

from ...decoding.kernels import keep_winner
from ...work import chunks, parallel_map
from .likelihood import TIE_MARGIN, Counts, polynomial
from .permuted import WORD, PackedLabels
from .vectorised import kernel

_TERMS_PER_BLOCK = 1_000_000  # folds × units × lanes


def joint_scores(counts: Counts, packed: PackedLabels, normal: np.ndarray | None) -> np.ndarray:
    """[window, padded permutation]. `normal[unit, fold, lane]` picks the distribution; with None, Poisson."""
    trials = packed.trials[:, (packed.trials >= 0).any(axis=0)]
    word, bit = np.divmod(np.arange(trials.shape[1], dtype=np.uint64), np.uint64(WORD))
    # float32 holds sums of counts exactly, up to 16 million; sums of squares can exceed that.
    members = (packed.members[:, word] >> bit[:, None] & 1).astype(np.float32 if normal is None else float)
    blocks = chunks(counts.units, max(32, _TERMS_PER_BLOCK // packed.per_trial.size))

    def of_window(window: int) -> np.ndarray:
        spikes = counts.cumulative[..., counts.last[window]] - counts.cumulative[..., counts.first[window]]
        placed = np.where(trials[..., None] < 0, 0.0, spikes[trials])  # [fold, place, unit]
        constants, decision_values = np.zeros(packed.per_trial.shape), None
        for block in blocks:
            features = placed[..., block]
            has_spikes = features.sum(axis=(0, 1)) > features.sum(axis=1)
            if normal is not None:
                features = np.concatenate([features, features * features], axis=2)
            sums, own = features.astype(members.dtype).mT @ members, None if normal is None else normal[block]
            added = features @ _weights(sums, packed.per_trial, own, has_spikes, constants)
            decision_values = (
                added if decision_values is None else np.add(decision_values, added, out=decision_values)
            )
        return np.asarray(_decide(decision_values, constants, members, packed))

    return np.array(list(parallel_map(of_window, range(len(counts.first)))))


@kernel
def _weights(
    sums: np.ndarray,
    per_trial: np.ndarray,
    normal: np.ndarray | None,
    has_spikes: np.ndarray,
    constants: np.ndarray,
) -> np.ndarray:
    """The weights [fold, feature, lane] of the features: the units' counts, then any squared counts.

    They are each `polynomial`'s b and c. `sums` are of each fold's own trials. The units' a are added
    to `constants[fold, lane]`.
    """
    (folds, units), lanes = has_spikes.shape, per_trial.shape[1]
    weights, totals = np.empty(sums.shape), np.empty((2, lanes))
    for unit in range(units):
        squared = unit if normal is None else units + unit
        totals.fill(0)
        for fold in range(folds):
            for lane in range(lanes):
                totals[0, lane] += sums[fold, unit, lane]
                if normal is not None:
                    totals[1, lane] += sums[fold, squared, lane]
        for fold in range(folds):
            any_spike = has_spikes[fold, unit]
            for lane in range(lanes):
                total, square = (
                    totals[0, lane] - sums[fold, unit, lane],
                    totals[1, lane] - sums[fold, squared, lane],
                )
                is_normal = False if normal is None else normal[unit, fold, lane]
                a, b, c = polynomial(total, square, per_trial[fold, lane], is_normal, any_spike)
                constants[fold, lane] += a
                weights[fold, unit, lane] = b
                if normal is not None:
                    weights[fold, squared, lane] = c
    return weights


@kernel
def _decide(
    decision_values: np.ndarray, constants: np.ndarray, members: np.ndarray, packed: PackedLabels
) -> np.ndarray:
    """The scores [padded permutation], from `decision_values[fold, place, lane]` and their constants."""
    trials, _, _, hit_payoffs, choice_payoffs, classes = packed
    rows = len(hit_payoffs) // classes
    scores, best, earned = np.zeros(rows), np.empty(rows), np.empty(rows)
    for fold in range(len(decision_values)):
        for place in range(decision_values.shape[1]):
            if trials[fold, place] < 0:
                break
            best.fill(-np.inf)
            for class_index in range(classes):
                for row in range(rows):
                    at = np.uint64(class_index * rows + row)
                    value = constants[fold, at] + decision_values[fold, place, at]
                    payoff = hit_payoffs[at] * members[fold, place, at] + choice_payoffs[at]
                    best[row], earned[row] = keep_winner(best[row], earned[row], value, payoff, TIE_MARGIN)
            for row in range(rows):
                scores[row] += earned[row]
    return scores
