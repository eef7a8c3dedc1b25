"""The map of several units together for many labellings, as matrix products over trials and over units."""

import numpy as np

from ...work import chunks, parallel_map
from .lanes import kernel
from .likelihood import TIE_MARGIN, Counts, polynomial
from .permuted import WORD, Labellings

_TERMS_PER_BLOCK = 1_000_000  # folds × units × lanes


def joint_scores(counts: Counts, labellings: Labellings, normal: np.ndarray | None) -> np.ndarray:
    """[cell, padded labelling]. `normal[unit, fold, lane]` picks the distribution; with None, Poisson."""
    trials = labellings.trials[:, (labellings.trials >= 0).any(axis=0)]
    word, bit = np.divmod(np.arange(trials.shape[1], dtype=np.uint64), np.uint64(WORD))
    # Sums of counts are exact in single precision, up to 16 million. Those of their squares pass that.
    members = (labellings.members[:, word] >> bit[:, None] & 1).astype(
        np.float32 if normal is None else float
    )
    blocks = chunks(counts.units, max(32, _TERMS_PER_BLOCK // labellings.shares.size))

    def of_cell(cell: int) -> np.ndarray:
        spikes = counts.cumulative[..., counts.last[cell]] - counts.cumulative[..., counts.first[cell]]
        placed = np.where(trials[..., None] < 0, 0.0, spikes[trials])  # [fold, place, unit]
        constants, evidence = np.zeros(labellings.shares.shape), None
        for block in blocks:
            x = placed[..., block]
            fired = x.sum(axis=(0, 1)) > x.sum(axis=1)
            if normal is not None:
                x = np.concatenate([x, x * x], axis=2)
            sums, own = x.astype(members.dtype).mT @ members, None if normal is None else normal[block]
            added = x @ _weights(sums, labellings.shares, own, fired, constants)
            evidence = added if evidence is None else np.add(evidence, added, out=evidence)
        return np.asarray(_decide(evidence, constants, members, labellings))

    return np.array(list(parallel_map(of_cell, range(len(counts.first)))))


@kernel
def _weights(
    sums: np.ndarray, shares: np.ndarray, normal: np.ndarray | None, fired: np.ndarray, constants: np.ndarray
) -> np.ndarray:
    """Each `polynomial`'s b, and then its c, in the shape of `sums[fold, count or square, lane]`.

    `sums` are of each fold's own trials. The units' a are added to `constants[fold, lane]`.
    """
    (folds, units), lanes = fired.shape, shares.shape[1]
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
            any_spike = fired[fold, unit]
            for lane in range(lanes):
                total, square = (
                    totals[0, lane] - sums[fold, unit, lane],
                    totals[1, lane] - sums[fold, squared, lane],
                )
                is_normal = False if normal is None else normal[unit, fold, lane]
                a, b, c = polynomial(total, square, shares[fold, lane], is_normal, any_spike)
                constants[fold, lane] += a
                weights[fold, unit, lane] = b
                if normal is not None:
                    weights[fold, squared, lane] = c
    return weights


@kernel
def _decide(
    evidence: np.ndarray, constants: np.ndarray, members: np.ndarray, labellings: Labellings
) -> np.ndarray:
    trials, _, _, hits, guesses, classes = labellings
    rows = len(hits) // classes
    scores, best, earned = np.zeros(rows), np.empty(rows), np.empty(rows)
    for fold in range(len(evidence)):
        for place in range(evidence.shape[1]):
            if trials[fold, place] < 0:
                break
            best.fill(-np.inf)
            for kind in range(classes):
                for row in range(rows):
                    at, leader, kept = np.uint64(kind * rows + row), best[row], earned[row]
                    value = constants[fold, at] + evidence[fold, place, at]
                    gain = hits[at] * members[fold, place, at] + guesses[at]
                    earned[row] = gain if value > leader + TIE_MARGIN else kept
                    best[row] = max(value, leader)
            for row in range(rows):
                scores[row] += earned[row]
    return scores
