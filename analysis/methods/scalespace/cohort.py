"""The maps of many units, and their permutation tests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.folds import assign_folds, label_nulls
from ...decoding.folds import Folds
from ...decoding.metrics import METRICS
from ...errors import InputError
from ...features.labels import rank_within
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.jackknife import parts_of
from ...stats.nulls import Nulls
from ...text import counted, listing
from ...work import chunks, parallel_map, stage
from .bayes import DECIMALS, Bayes
from .fields import MapRequest
from .grid import window_table
from .likelihood import Counts
from .model_free import Information, RocArea

_DECISIONS_PER_TASK = 500_000_000  # trials × windows × classes × permutations: a few hundredths of a second
_MOST_PERMUTATIONS, _MOST_LANES = 208, 4096  # of a batch, so that it fits the processor's cache


@dataclass(frozen=True, eq=False)
class Cohort:
    """Units that were recorded on the same trials, and so share their folds and nulls."""

    selection: Selection
    windows: Windows
    folds: Folds
    nulls: Nulls
    bayes: Bayes
    model_free: RocArea | Information | None = None  # scores each unit in place of Bayes' rule

    @classmethod
    def of(cls, request: MapRequest, selection: Selection, windows: Windows) -> Self:
        """The cohort of a selection whose units were all recorded on every one of its trials."""
        folds, classes = assign_folds(request, selection, request.seed), len(selection.classes)
        nulls = label_nulls(
            selection, request.permutations, request.seed, group_by=request.group_by, fixed_folds=folds
        )
        bayes = Bayes(folds.index[0], classes, request.bayes_metric, request.distribution)
        model_free: dict[str, RocArea | Information] = {
            "roc_auc": RocArea(folds.index[0], classes),
            "information": Information(classes),
        }
        return cls(selection, windows, folds, nulls, bayes, model_free.get(request.metric))

    def facts(self, metric: str) -> dict[str, Any]:
        """What the findings and the methods paragraph say of the maps and their test."""
        return {
            "chance": METRICS[metric].chance(self.bayes.classes),
            "lengths_ms": window_table(self.windows)["window_ms"].unique().tolist(),
            "folds": self.folds.describe(),
            "nulls": self.nulls.describe(),
            "obstacle": self.nulls.evidence(1).obstacle,
        }

    @cached_property
    def labels(self) -> np.ndarray:
        return self.selection.codes.astype(np.uint8)

    @cached_property
    def counts(self) -> Counts:
        edges, first, last = self.windows.as_edges()
        return Counts(self.selection.cumulative(edges), first, last)

    @cached_property
    def normal(self) -> np.ndarray:
        return self.bayes.fits(self.counts, self.labels)

    @cached_property
    def _bayes_maps(self) -> tuple[np.ndarray, np.ndarray]:
        return self.bayes.maps(self.counts, self.labels, self.normal)

    def scores(self) -> np.ndarray:
        """Each unit's map, [unit, window]."""
        if self.model_free is None:
            return self._bayes_maps[0]
        return _model_free_maps(self.model_free, self.counts, self.labels)

    def jackknife(self, units: np.ndarray, parts: int, together: bool = False) -> np.ndarray:
        """The maps of some `units` (bool [unit]) without each part of the trials in turn.

        They are [part, unit, window], or [part, window] for the units `together`.
        """
        codes, cumulative = self.selection.codes, self.counts.cumulative[:, units]
        part, maps = parts_of(rank_within(codes), codes, parts), []
        for kept in part != np.arange(parts)[:, None]:
            counts = replace(self.counts, cumulative=np.ascontiguousarray(cumulative[kept]))
            labels, folds = self.labels[kept], self.bayes.folds[kept]
            if isinstance(scorer := self.model_free, RocArea):
                scorer = replace(scorer, folds=folds)
            if scorer is not None:
                maps.append(_model_free_maps(scorer, counts, labels))
                continue
            alone, joint = replace(self.bayes, folds=folds).maps(counts, labels, self.normal[units])
            maps.append(joint if together else alone)
        return np.array(maps)

    def joint_scores(self) -> np.ndarray:
        """[window], of all the units together."""
        return self._bayes_maps[1]

    def fits(self) -> np.ndarray:
        """The distribution that each unit's counts are given on all its trials."""
        if self.model_free:
            return np.full(len(self.selection.units), "none")
        return np.where(self.normal[:, -1], "normal", "poisson")

    def _null_labels(self) -> list[np.ndarray]:
        """The permuted labels, in batches [permutation, trial]."""
        size = max(16, min(_MOST_PERMUTATIONS, _MOST_LANES // self.bayes.classes // 16 * 16))
        return [np.ascontiguousarray(self.labels[batch]) for batch in self.nulls.batches(size)]

    def joint_null_peaks(self) -> np.ndarray:
        """[permutation]: the highest score of the joint map."""
        batches, peaks = self._null_labels(), []
        for index, batch in enumerate(batches):
            with stage(None, index / len(batches), (index + 1) / len(batches)):
                peaks.append(self.bayes.permuted_joint_maps(self.counts, batch).max(axis=1))
        return np.concatenate(peaks)

    def null_peaks(self) -> np.ndarray:
        """[unit, permutation]: the highest score of each unit's map."""
        batches, counts, units = self._null_labels(), self.counts, range(self.counts.units)

        @lru_cache(maxsize=16)
        def scorer(batch: int) -> Callable[[np.ndarray], np.ndarray]:
            if self.model_free:
                return partial(self.model_free.scores, permutations=batches[batch])
            return self.bayes.permuted_scorer(batches[batch])

        def peaks(task: tuple[slice, int]) -> list[np.ndarray]:
            return [scorer(task[1])(counts.of(unit)).max(axis=1) for unit in units[task[0]]]

        decisions = batches[0].size * len(self.windows) * self.bayes.classes
        blocks = chunks(len(units), _DECISIONS_PER_TASK // decisions)
        maxima = parallel_map(peaks, list(product(blocks, range(len(batches)))))
        return np.vstack([np.hstack([next(maxima) for _ in batches]) for _ in blocks])


def _model_free_maps(scorer: RocArea | Information, counts: Counts, labels: np.ndarray) -> np.ndarray:
    maps = parallel_map(lambda unit: scorer.scores(counts.of(unit), labels[None]), range(counts.units))
    return np.vstack(list(maps)).round(DECIMALS)


def split_into_cohorts(
    request: MapRequest, selection: Selection, windows: Windows
) -> tuple[list[Cohort], list[str]]:
    """Group the units by the trials on which they were recorded, so that each map uses all of its unit's.

    Returns the cohorts and notes. Units with too few trials of a class are left out.
    """
    packed = np.packbits(selection.observed, axis=0).T
    cohort_of_unit = pd.factorize(np.array([column.tobytes() for column in packed], object))[0]
    cohorts, notes, errors, left_out = [], [], [], []
    for index in range(cohort_of_unit.max() + 1):
        own = selection.keep_units(cohort_of_unit == index)
        own = own.keep_trials(own.observed[:, 0])
        try:
            if own.classes != selection.classes:
                raise InputError(f"No unit was recorded on trials of every class of {request.label}.")
            cohort = Cohort.of(request, own, windows)
        except InputError as error:
            errors.append(error)
            left_out += own.unit_ids.tolist()
            continue
        cohorts.append(cohort)
        notes += [*cohort.folds.notes, *cohort.nulls.notes]
    if not cohorts:
        raise errors[0]
    if left_out:
        amount = counted(len(left_out), "unit")
        notes.append(f"Left out {amount} recorded on too few trials of a class: {listing(left_out)}.")
    if partly := int((~selection.observed.all(axis=0)).sum()):
        notes.append(f"{counted(partly, 'unit')} missed some trials; a map uses its unit's own trials.")
    return cohorts, notes
