"""Pseudo-populations: trials pieced together from sessions that were not recorded at the same time.

Each session's real trials are split into folds first. A pseudo-trial then takes one trial of its own
condition and fold from every session, and no real trial is used twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numba
import numpy as np

from ..stats.nulls import Nulls
from .design import Sampling, balancing_weights, shuffled_within
from .folds import stratified
from .plan import Plan


@dataclass(frozen=True, eq=False)
class PseudoDesign:
    """The design of a pseudo-population. The real trials of all sessions are concatenated.

    A setting is a combination of the columns other than the label on which a pseudo-trial's parts agree.

    References
    ----------
    Meyers (2013), Frontiers in Neuroinformatics 7, 8.
    """

    session: np.ndarray  # [real trial], rising
    labels: np.ndarray  # [real trial]
    setting: np.ndarray  # [real trial]
    groups: np.ndarray | None  # [real trial], distinct between sessions
    blocks: np.ndarray | None  # [real trial], distinct between sessions; −1 where the label has no blocks
    trainable: np.ndarray  # [setting]
    testable: np.ndarray  # [setting]
    strata: np.ndarray | None  # [setting]
    classes: int
    folds: int
    most_per_fold: int | None  # pseudo-trials of one class and setting
    repeats: int
    sampling: Sampling
    feature_session: np.ndarray  # [feature]
    shuffled_units: np.ndarray | None = None  # [feature], if a session's units are not to stay together

    shares_splits = False

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        """For each repeat, the order in which the real trials are drawn. Each session's lie together."""
        rng = np.random.default_rng([self.sampling.seed, 6])
        orders = [rng.permutation(len(self.session)) for _ in range(self.repeats)]
        session = self.session.astype(np.min_scalar_type(self.session[-1]))  # small integers sort fastest
        return [order[np.argsort(session[order], kind="stable")] for order in orders]

    @property
    def has_independent_features(self) -> bool:
        """Whether each feature is from a session of its own, and they share nothing but the class."""
        return len(self.feature_session) == self.session[-1] + 1 and self.trainable.sum() == 1

    def _held_together(self, sources: np.ndarray | None) -> np.ndarray | None:
        """Groups, and whole blocks: part of a block could be recognised by its drift from the rest.

        Blocks move with their labels. A group stays, and joins the block of its first trial.
        """
        if self.blocks is None:
            return self.groups
        blocks = self.blocks if sources is None else self.blocks[sources[0]]
        groups = np.arange(len(blocks)) if self.groups is None else self.groups
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        return np.where(blocks < 0, group, len(first) + blocks[first][group])

    def plans(self, sources: np.ndarray | None = None) -> list[Plan]:
        labels = self.labels if sources is None else self.labels[sources[0]]
        sessions, conditions = self.session[-1] + 1, len(self.trainable) * self.classes
        condition = self.setting * self.classes + labels
        fold = stratified(self.session * conditions + condition, self.folds, self._held_together(sources))
        slots = self.folds * conditions
        slot = fold * conditions + condition
        session_slot = self.session * slots + slot
        drawn = np.bincount(session_slot, minlength=sessions * slots).reshape(sessions, slots).min(axis=0)
        drawn = drawn.clip(max=self.most_per_fold)
        pseudo_fold, pseudo_condition = np.divmod(np.repeat(np.arange(slots), drawn), conditions)
        setting, codes = np.divmod(pseudo_condition, self.classes)
        if not len(codes):
            return [Plan(codes[None], self.classes, [])]
        trainable, testable = self.trainable[setting], self.testable[setting]
        strata = None if self.strata is None else self.strata[setting]
        weights = None if strata is None else balancing_weights(codes, strata, testable)
        plans = []
        # One draw varies more than the mean of many, so a null of single draws is conservative.
        for repeat, order in enumerate(self._orders if sources is None else self._orders[:1]):
            donors = _deal(order, self.session, slot, drawn).take(self.feature_session, axis=1)
            if self.shuffled_units is not None:
                rng = np.random.default_rng([self.sampling.seed, 5, repeat])
                alike = pseudo_fold * conditions + pseudo_condition
                donors = np.take_along_axis(donors, shuffled_within(alike, self.shuffled_units, rng), axis=0)
            splits = self.sampling.splits(pseudo_fold, codes, trainable, testable, strata, repeat)
            plans.append(Plan(codes[None], self.classes, splits, None, weights, pseudo_fold, donors))
        return plans


@numba.njit(nogil=True, cache=True)
def _deal(order: np.ndarray, session: np.ndarray, slot: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """[pseudo-trial, session]: the trials within their sessions, dealt in `order` until each slot is full."""
    sessions, first_row = session[-1] + 1, np.cumsum(drawn) - drawn
    first_trial = np.searchsorted(session, np.arange(sessions))
    donors, dealt = np.empty((drawn.sum(), sessions), np.int64), np.zeros((len(drawn), sessions), np.int64)
    for trial in order:
        own, place = session[trial], slot[trial]
        if dealt[place, own] < drawn[place]:
            donors[first_row[place] + dealt[place, own], own] = trial - first_trial[own]
            dealt[place, own] += 1
    return donors


def joint_nulls(each: Sequence[Nulls], sizes: Sequence[int]) -> Nulls:
    """Every session's labels are rearranged by its own nulls. One that has no shift is shuffled instead."""
    if untestable := [nulls for nulls in each if not len(nulls)]:
        return untestable[0]
    offsets = np.cumsum(sizes) - sizes

    def draw(null: int, part: slice, rng: np.random.Generator) -> np.ndarray:
        by_session = [list(nulls.draws.values())[min(null, len(nulls.draws) - 1)] for nulls in each]
        return np.hstack([one(part, rng) + offset for one, offset in zip(by_session, offsets, strict=True)])

    names = max((nulls.draws for nulls in each), key=len)
    draws = {name: partial(draw, null) for null, name in enumerate(names)}
    return Nulls(dict(draws), each[0].permutations, each[0].seed)
