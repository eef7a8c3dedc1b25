"""How much a transfer's score owes to the luck of its training trials.

Noise in the weights can line up with a strong code in the tested trials. Permuted labels destroy that code,
so their scores vary less than those of two unrelated codes do.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..work import parallel_map
from .plan import Plan, Split

HALVINGS, _SHUFFLES = 16, 8
Scorer = Callable[[Plan], np.ndarray]  # gives scores [..., permutation]


def discounted(
    scores: np.ndarray, chance: float, transfers: Sequence[tuple[Plan, Scorer]], seed: int
) -> np.ndarray:
    """Scores moved towards chance, so that for unrelated codes they vary no more than a null's do.

    Two halves of the training trials each train a decoder, and their scores differ by the luck of the draw.
    The whole decoder varies less, though not by half, since a score is bounded; so theirs stands for it.
    What they vary under shuffled test labels is in the permutation test already, and is subtracted.

    Parameters
    ----------
    scores : array
        The mean over the transfers.
    chance : float
    transfers : sequence of (Plan, callable)
        The real labels' plan, whose tested trials never train, and what scores a plan like it.
    seed : int

    Returns
    -------
    array shaped like `scores`

    References
    ----------
    McCarthy (1969), Pseudo-replication: half samples, Review of the International Statistical Institute 37,
    239-264.
    """
    rng, added, in_null = np.random.default_rng([seed, 7]), 0.0, 0.0
    for plan, score in transfers:
        halves = [half for _ in range(HALVINGS) for half in _halves(plan, rng)]
        found = np.array(list(parallel_map(score, halves)))
        variances = np.mean((found[::2] - found[1::2]) ** 2, axis=0) / 2
        added += variances[..., 0] - variances[..., 1:].mean(axis=-1)
        in_null += found[..., 1:].var(axis=-1, ddof=1).mean(axis=0)
    widening = np.sqrt(1 + np.maximum(added, 0) / np.maximum(in_null, 1e-12))
    return np.asarray(np.minimum(scores, chance + (scores - chance) / widening))


def _halves(plan: Plan, rng: np.random.Generator) -> list[Plan]:
    """Two plans that share out each pair of neighbouring trials of a class, so that drift is in both alike.

    They are scored against the truth, and then against shuffles of it.
    """
    labels, train = plan.labels[0], max((split.train for split in plan.splits), key=len)
    test = np.unique(np.concatenate([split.test for split in plan.splits]))
    truth = np.tile(labels if plan.truth is None else plan.truth[0], (1 + _SHUFFLES, 1))
    truth[1:, test] = rng.permuted(truth[1:, test], axis=1)
    codes = labels[train] if plan.classes else np.zeros(len(train))
    pairs = []
    for own in (train[codes == code] for code in np.unique(codes)):
        pairs.append(np.resize(own, (max(len(own) // 2, 1), 2)))  # a lone trial serves both
    shared = replace(plan, labels=np.tile(labels, (len(truth), 1)), truth=truth)
    return [
        replace(shared, splits=[Split(np.sort(half), test)])
        for half in rng.permuted(np.concatenate(pairs), axis=1).T
    ]
