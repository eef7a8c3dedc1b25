"""The maps of many units, and their permutation tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from spikelens.analysis.decoding.folds import Folds
from spikelens.analysis.decoding.nulls import Nulls
from spikelens.analysis.features.selection import Selection
from spikelens.analysis.models.scalespace.bayes import DECIMALS, Bayes
from spikelens.analysis.models.scalespace.likelihood import window_counts
from spikelens.analysis.models.scalespace.model_free import Information, RocArea
from spikelens.analysis.work import chunks, parallel_map

_DECISIONS_PER_TASK = 200_000_000  # trials × cells × classes × permutations: a few hundredths of a second


@dataclass(frozen=True, eq=False)
class Cohort:
    """Units that were recorded on the same trials, and so share their folds and nulls."""

    selection: Selection
    positions: np.ndarray  # of its units among all that are selected
    folds: Folds
    nulls: Nulls
    scorer: Bayes | RocArea | Information
    cumulative: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return self.selection.codes.astype(np.uint8)

    def counts(self, unit: int) -> np.ndarray:
        return window_counts(self.cumulative, unit, self.first, self.last)

    def scores(self) -> np.ndarray:
        """[unit, cell]."""
        units, labels = range(len(self.positions)), self.labels[None]

        def of_units(part: slice) -> list[np.ndarray]:
            return [self.scorer.scores(self.counts(unit), labels)[0] for unit in units[part]]

        return np.vstack(list(parallel_map(of_units, chunks(len(units), 8)))).round(DECIMALS)

    def fits(self) -> list[str]:
        """The distribution that each unit's counts are given on all its trials."""
        scorer, units = self.scorer, range(len(self.positions))
        if not isinstance(scorer, Bayes):
            return ["none"] * len(units)
        if scorer.distribution != "auto":
            return [scorer.distribution] * len(units)
        normal = (scorer.uses_normal(self.counts(unit), self.labels[None])[0, -1] for unit in units)
        return ["normal" if choice else "poisson" for choice in normal]

    def tests(self, scores: np.ndarray) -> Iterator[tuple[np.ndarray, float | None]]:
        """For each unit, its cells' corrected p and the score to exceed for 0.05."""
        if not len(self.nulls):
            yield from ((np.full(len(row), np.nan), None) for row in scores)
            return
        decisions = len(self.labels) * len(self.first) * len(self.selection.classes)
        size = min(1000, max(1, _DECISIONS_PER_TASK // decisions))
        batches = [np.ascontiguousarray(self.labels[batch]) for batch in self.nulls.batches(size)]
        maxima = parallel_map(
            lambda task: self.scorer.scores(self.counts(task[0]), task[1]).max(axis=1),
            list(product(range(len(scores)), batches)),
        )
        for row in scores:
            own = np.concatenate([next(maxima) for _ in batches])
            yield self.nulls.p_values(row, own), self.nulls.threshold(own)
