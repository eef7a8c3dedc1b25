"""What each unit adds to a decoder, judged on held-out trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..work import parallel_map
from .metrics import correlation
from .plan import Plan
from .probing import affine_form, evidence_for_each
from .tally import Tally
from .training import Training
from .validation import Decoder


@dataclass(frozen=True, eq=False)
class Contributions:
    """Means over the repeats."""

    losses: np.ndarray  # [set]: the score less the score with that set of features held at its training mean
    patterns: np.ndarray  # [class, feature]: the feature's correlation with the evidence for that class


def contributions(
    features: np.ndarray, plans: Sequence[Plan], decoder: Decoder, sets: np.ndarray, linear: bool
) -> Contributions:
    """For one cell's `features` [1, trial, feature], and the bool `sets` [set, feature] to take away."""
    removed = np.r_[np.zeros_like(sets[:1]), sets]  # the first takes nothing away

    def evidence(fit: Training) -> np.ndarray:
        """[set, 1, class, test]"""
        test = fit.held_out[0]
        if not linear:
            return evidence_for_each(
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
        for fit, of_split in zip(fits, parallel_map(evidence, fits), strict=True):
            tally.add(fit.index, of_split)
            intact.append(of_split[0, 0].astype(np.float64))
        scores = tally.scores()[:, 0]
        losses.append(scores[0] - scores[1:])
        outputs = np.concatenate(intact, axis=1)
        outputs -= outputs.mean(axis=0) * bool(plan.classes)  # only a class's lead over the others counts
        held_out = np.concatenate([fit.held_out[0] for fit in fits]).T.astype(np.float64)
        patterns.append([correlation(held_out, output) for output in outputs])
    return Contributions(np.mean(losses, axis=0), np.mean(patterns, axis=0))


def subset_scores(features: np.ndarray, plan: Plan, decoder: Decoder, columns: np.ndarray) -> np.ndarray:
    """[subset, labelling]: one cell's `features` decoded from each row of `columns` [subset, feature]."""
    by_feature = np.ascontiguousarray(plan.arrange(features)[0].T)
    plan = plan if plan.donors is None else replace(plan, donors=None)
    shape = np.broadcast_to(0, (len(columns), by_feature.shape[1], columns.shape[1]))
    return np.concatenate(
        [
            decoder.tally(np.ascontiguousarray(by_feature[columns[part]].mT), plan).scores()
            for part in decoder.cell_chunks(shape, plan, threads=1)
        ]
    )
