"""What each unit adds to a decoder, judged on held-out trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..work import parallel_map
from .metrics import correlation
from .plan import Plan
from .probing import affine_form, decision_values_for_each
from .tally import Tally
from .training import Training
from .validation import Decoder


@dataclass(frozen=True, eq=False)
class Contributions:
    """Means over the repeats."""

    losses: np.ndarray  # [set]: the score less the score with that set of features held at its training mean
    patterns: np.ndarray  # [class, feature]: the feature's correlation with the class's decision value


def contributions(
    features: np.ndarray, plans: Sequence[Plan], decoder: Decoder, sets: np.ndarray, linear: bool
) -> Contributions:
    """How much the score falls without each set of features, and how each feature follows the decoder.

    Parameters
    ----------
    features : array [1, trial, feature]
    plans : sequence of Plan
        One for each repeat.
    decoder : Decoder
    sets : bool array [set, feature]
        The features to hold at their training mean in the test trials. The classifier is not refitted.
    linear : bool
        Whether the decision values are linear in the features, which allows a faster route.

    Returns
    -------
    Contributions

    References
    ----------
    Haufe et al. (2014), NeuroImage 87, 96-110: why patterns, and not weights, can be interpreted.
    """
    removed = np.r_[np.zeros_like(sets[:1]), sets]  # the first takes nothing away

    def decision_values(fit: Training) -> np.ndarray:
        """The decision values [set, 1, class, test] with each set of features held at its mean."""
        test = fit.held_out[0]
        if not linear:
            return decision_values_for_each(
                decoder.classifier,
                fit,
                len(removed),
                lambda part: np.where(removed[part, None], fit.mean, test),
            )[:, 0]
        weights, at_mean = affine_form(decoder.classifier, fit)
        terms = weights[0, 0, :, None] * (test - fit.mean[0])
        lost = removed.astype(terms.dtype) @ terms.reshape(-1, terms.shape[2]).T
        return (at_mean[0, 0] + terms.sum(axis=2) - lost.reshape(-1, *terms.shape[:2]))[:, None]

    losses, patterns = [], []
    for plan in plans:
        tally, fits, intact = Tally(plan, len(removed), decoder.metric), decoder.trainings(features, plan), []
        for fit, of_split in zip(fits, parallel_map(decision_values, fits), strict=True):
            tally.add(fit.index, of_split)
            intact.append(of_split[0, 0].astype(np.float64))
        scores = tally.scores()[:, 0]
        losses.append(scores[0] - scores[1:])
        outputs = np.concatenate(intact, axis=1)
        if plan.classes:
            outputs -= outputs.mean(axis=0)  # only a class's lead over the others counts
        held_out = np.concatenate([fit.held_out[0] for fit in fits]).T.astype(np.float64)
        patterns.append([correlation(held_out, output) for output in outputs])
    return Contributions(np.mean(losses, axis=0), np.mean(patterns, axis=0))


def subset_scores(features: np.ndarray, plan: Plan, decoder: Decoder, columns: np.ndarray) -> np.ndarray:
    """Scores [subset, permutation] of one window, decoded from each row of `columns` [subset, feature]."""
    by_feature = np.ascontiguousarray(plan.arrange(features)[0].T)
    plan = plan if plan.donors is None else replace(plan, donors=None)
    shape = np.broadcast_to(0, (len(columns), by_feature.shape[1], columns.shape[1]))
    return np.concatenate(
        [
            decoder.tally(np.ascontiguousarray(by_feature[columns[part]].mT), plan).scores()
            for part in decoder.window_chunks(shape, plan, threads=1)
        ]
    )
