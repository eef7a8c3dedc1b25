"""The score of each brain area, or other group of units, at matched unit counts."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.fields.decoding import DecodingRequest
from ...core.problem.decoder import make_decoder
from ...core.problem.problem import Problem
from ...decoding.contributions import subset_scores
from ...decoding.plan import Plan, Split
from ...decoding.validation import Decoder, null_maxima
from ...errors import InputError
from ...features.filters import distinct
from ...features.labels import is_continuous, rank_within
from ...text import as_text, counted, listing
from ...work import chunks, parallel_map

MOST_GROUPS = 100
_JACKKNIFE_PARTS = 12
_USUAL_UNITS = 10  # by default, groups under this size are left out, so that the others keep more units


def group_units(column: pd.Series) -> tuple[pd.Categorical, dict[str, Any]]:
    """Each unit's group as text, and each group's filter. A measurement is cut into quartiles."""
    filters: dict[Any, Any] = {value: [value] for value in distinct(column)}
    names = {value: as_text(value) for value in filters}
    if is_continuous(column):
        quartiles = pd.qcut(column, 4, labels=False, duplicates="drop")
        filters = column.groupby(quartiles).agg(["min", "max"]).to_dict("index")
        names = {code: "{min:.6g} to {max:.6g}".format(**ends) for code, ends in filters.items()}
        column = quartiles
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"unit_column: it has {len(names):,} values, and at most {MOST_GROUPS} groups can be compared. "
            "Choose another, or keep fewer units."
        )
    by_name = {names[key]: wanted for key, wanted in filters.items()}
    return pd.Categorical(column.map(names), list(by_name)), by_name


@dataclass(frozen=True, eq=False)
class MatchedGroups:
    """Random subsets of equally many units from each group that has enough."""

    problem: Problem
    decoder: Decoder
    names: list[str]
    count: int
    columns: list[np.ndarray]  # for each group, [subset, feature]
    parts: list[np.ndarray]  # for each group, [subset, feature]: the jackknife's part of that feature's unit
    notes: list[str]

    @classmethod
    def draw(
        cls,
        request: DecodingRequest,
        problem: Problem,
        groups: pd.Categorical,
        members: np.ndarray,
        count: int | None,
        subsets: int,
    ) -> Self:
        """Draw `subsets` sets of `count` units from each group.

        `groups` is [unit], and `members` is bool [unit, feature]: which features each unit gives.
        """
        sizes = groups.value_counts(dropna=True)
        count = count or int(sizes[sizes >= min(_USUAL_UNITS, sizes.median(), sizes.nlargest(2).min())].min())
        if sizes.max() < count:
            raise InputError(
                f"unit_count: the largest group has {counted(int(sizes.max()), 'unit')}. Ask for no more."
            )
        small = sizes.index[sizes < count]
        notes = []
        if len(small):
            notes.append(f"Groups with fewer than {count} units are not compared: {listing(small)}.")
        rng, names, columns = np.random.default_rng([request.seed, 7]), list(sizes.index[sizes >= count]), []
        width = count * int(members[groups.notna()][0].sum())
        settings.CELLS.check(
            len(names) * subsets * width * len(problem.truth),
            "Subsets × features × trials",
            "Use fewer subsets",
        )
        parts = []
        for name in names:
            own = np.nonzero(members[groups == name])[1].reshape(sizes[name], -1)
            drawn = np.argsort(rng.random((subsets if len(own) > count else 1, len(own))), axis=1)[:, :count]
            columns.append(own[np.sort(drawn)].reshape(len(drawn), width))
            parts.append(np.repeat(np.sort(drawn) % _JACKKNIFE_PARTS, width // count, axis=1))
        features = replace(problem.features, units=np.repeat(np.arange(count), width // count))
        return cls(problem, make_decoder(request, features), names, count, columns, parts, notes)

    def _scores(self, groups: slice, plan: Plan) -> list[np.ndarray]:
        """For each of these groups, [subset, permutation]."""
        columns = self.columns[groups]
        scores = subset_scores(self.problem.features.values, plan, self.decoder, np.concatenate(columns))
        return np.split(scores, np.cumsum([len(each) for each in columns[:-1]], dtype=int))

    def scores(self) -> list[np.ndarray]:
        """For each group, [subset]."""

        def of_group(group: slice) -> np.ndarray:
            return np.mean([self._scores(group, plan)[0][:, 0] for plan in self.problem.plans], axis=0)

        return list(parallel_map(of_group, chunks(len(self.names), 1)))

    def jackknife(self) -> list[np.ndarray]:
        """For each group, [half, part]: its mean over the subsets, with one part of its units silenced.

        The two halves are of the tested trials, dealt alternately within each class.
        """
        plan, truth = self.problem.plans[0], self.problem.truth
        values = np.pad(plan.arrange(self.problem.features.values), [(0, 0), (0, 0), (0, 1)])
        half = rank_within(truth if plan.classes else np.zeros(len(truth), np.int64)) % 2
        plans, silent = [], values.shape[2] - 1
        for each in (0, 1):
            splits = [Split(split.train, split.test[half[split.test] == each]) for split in plan.splits]
            plans.append(replace(plan, splits=[split for split in splits if len(split.test)], donors=None))

        def of_group(group: int) -> np.ndarray:
            columns, parts = self.columns[group], self.parts[group]
            masked = np.where(parts == np.unique(parts)[:, None, None], silent, columns)
            subsets = masked.reshape(-1, columns.shape[1])
            scores = [subset_scores(values, each, self.decoder, subsets) for each in plans]
            return np.asarray(np.reshape(scores, (2, len(masked), -1)).mean(axis=2))

        return list(parallel_map(of_group, range(len(self.names))))

    def null_maxima(self) -> np.ndarray:
        """[permutation]: the best group's mean over the same subsets."""

        def means(groups: slice, plan: Plan) -> np.ndarray:
            return np.array([each.mean(axis=0) for each in self._scores(groups, plan)])

        # The engine reads only this array's shape, to divide the work: each group stands in for a window.
        placeholder = np.broadcast_to(0, (len(self.names), len(self.problem.truth), self.columns[0].shape[1]))
        return null_maxima(placeholder, self.problem.design, self.problem.nulls, self.decoder, means)
