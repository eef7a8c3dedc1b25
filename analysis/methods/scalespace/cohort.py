"""The maps of many units, and their permutation tests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import product

import numpy as np

from ...decoding.folds import Folds
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.nulls import Nulls
from ...work import chunks, parallel_map, stage
from .bayes import DECIMALS, Bayes
from .likelihood import Counts
from .model_free import Information, RocArea

_DECISIONS_PER_TASK = 500_000_000  # trials × cells × classes × permutations: a few hundredths of a second
_MOST_LABELLINGS, _MOST_LANES = 208, 4096  # of a batch, so that it fits the processor's cache


@dataclass(frozen=True, eq=False)
class Cohort:
    """Units that were recorded on the same trials, and so share their folds and nulls."""

    selection: Selection
    cells: Windows
    folds: Folds
    nulls: Nulls
    bayes: Bayes
    model_free: RocArea | Information | None = None  # scores each unit in place of Bayes' rule

    @cached_property
    def labels(self) -> np.ndarray:
        return self.selection.codes.astype(np.uint8)

    @cached_property
    def counts(self) -> Counts:
        edges, first, last = self.cells.as_edges()
        return Counts(self.selection.cumulative(edges), first, last)

    @cached_property
    def normal(self) -> np.ndarray:
        return self.bayes.fits(self.counts, self.labels)

    @cached_property
    def _bayes_maps(self) -> tuple[np.ndarray, np.ndarray]:
        return self.bayes.maps(self.counts, self.labels, self.normal)

    def scores(self) -> np.ndarray:
        """[unit, cell]."""
        if (scorer := self.model_free) is None:
            return self._bayes_maps[0]
        counts, labels = self.counts, self.labels[None]
        maps = parallel_map(lambda unit: scorer.scores(counts.of(unit), labels), range(counts.units))
        return np.vstack(list(maps)).round(DECIMALS)

    def joint_scores(self) -> np.ndarray:
        """[cell], of all the units together."""
        return self._bayes_maps[1]

    def fits(self) -> np.ndarray:
        """The distribution that each unit's counts are given on all its trials."""
        if self.model_free:
            return np.full(len(self.selection.units), "none")
        return np.where(self.normal[:, -1], "normal", "poisson")

    def _null_labels(self) -> list[np.ndarray]:
        """In batches [labelling, trial]."""
        size = max(16, min(_MOST_LABELLINGS, _MOST_LANES // self.bayes.classes // 16 * 16))
        return [np.ascontiguousarray(self.labels[batch]) for batch in self.nulls.batches(size)]

    def joint_null_peaks(self) -> np.ndarray:
        """[permutation]: the best cell of all the units together."""
        batches, peaks = self._null_labels(), []
        for index, batch in enumerate(batches):
            with stage(None, index / len(batches), (index + 1) / len(batches)):
                peaks.append(self.bayes.relabelled_together(self.counts, batch).max(axis=1))
        return np.concatenate(peaks)

    def tests(self, scores: np.ndarray) -> Iterator[tuple[np.ndarray, float | None]]:
        """For each unit, its cells' corrected p and the score to exceed for 0.05."""
        if not len(self.nulls):
            yield from ((np.full(len(row), np.nan), None) for row in scores)
            return
        batches, counts, units = self._null_labels(), self.counts, range(len(scores))

        @lru_cache(maxsize=16)
        def scorer(batch: int) -> Callable[[np.ndarray], np.ndarray]:
            if self.model_free:
                return partial(self.model_free.scores, labellings=batches[batch])
            return self.bayes.relabelled(batches[batch])

        def peaks(task: tuple[slice, int]) -> list[np.ndarray]:
            return [scorer(task[1])(counts.of(unit)).max(axis=1) for unit in units[task[0]]]

        decisions = batches[0].size * len(self.cells) * self.bayes.classes
        blocks = chunks(len(units), _DECISIONS_PER_TASK // decisions)
        maxima = parallel_map(peaks, list(product(blocks, range(len(batches)))))
        for block in blocks:
            for row, own in zip(scores[block], np.hstack([next(maxima) for _ in batches]), strict=True):
                yield self.nulls.p_values(row, own), self.nulls.threshold(own)
