"""Which trials are held out together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.labels import rank_within
from ..text import as_text, counted, listing

Scheme = Literal["contiguous", "stratified", "random"]


@dataclass(frozen=True, eq=False)
class Folds:
    """Trial `t` is tested in fold `index[repeat, t]`."""

    index: np.ndarray
    scheme: Scheme | Literal["column"]
    follows_labels: bool = False  # other labels would give other folds
    notes: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return int(self.index.max()) + 1

    def describe(self) -> str:
        scheme = "assigned" if self.scheme == "column" else self.scheme
        repeats = f", {len(self.index)} times over" if len(self.index) > 1 else ""
        return f"{self.count} {scheme} folds{repeats}"


def contiguous(trials: int, count: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Row `i` is in fold `i * count // trials`, and a group goes whole to the fold of its first row."""
    index = np.arange(trials) * count // trials
    if groups is None:
        return index
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.unique(index[first][group], return_inverse=True)[1]


def stratified(codes: np.ndarray, count: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Each class is cut into `count` stretches of its own. A group counts as its rarest class."""
    if groups is not None:
        group = pd.factorize(groups)[0]
        rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))
        rarest = np.full(group.max() + 1, rarity.max())
        np.minimum.at(rarest, group, rarity[codes])
        return stratified(rarest, count)[group]
    fold = rank_within(codes) * count // np.bincount(codes)[codes]
    return (np.cumsum(np.bincount(fold) > 0) - 1)[fold]  # numbered without gaps


def assign(
    codes: np.ndarray,
    count: int,
    scheme: str,
    by_class: bool,
    groups: np.ndarray | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> np.ndarray:
    """Each trial's fold, int [repeat, trial]. Unlike `make_folds`, it does not check the training sets."""

    def cut(order: np.ndarray) -> np.ndarray:
        grouped = None if groups is None else groups[order]
        index = np.empty(len(codes), np.int64)
        index[order] = (
            stratified(codes[order], count, grouped) if by_class else contiguous(len(codes), count, grouped)
        )
        return index

    if scheme != "random":
        return np.tile(cut(np.arange(len(codes))), (repeats, 1))
    rng = np.random.default_rng([seed, 1])
    group = np.arange(len(codes)) if groups is None else pd.factorize(groups)[0]
    return np.array([cut(np.argsort(rng.permutation(group.max() + 1)[group])) for _ in range(repeats)])


def make_folds(
    codes: np.ndarray,
    classes: Sequence[object],
    folds: int | pd.Series = 10,
    scheme: Scheme = "contiguous",
    *,
    groups: np.ndarray | None = None,
    trainable: np.ndarray | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> Folds:
    """Cut trials into folds, so that every training set holds every class.

    Parameters
    ----------
    codes : int array [trial]
        Indices into `classes`. For a regression, give one class.
    classes : sequence
        The classes' names, for messages.
    folds : int or Series [trial]
        The number of folds, or a column that assigns them. The number is lowered to the rarest class's size.
    scheme : {"contiguous", "stratified", "random"}
        Folds are stratified anyway if they would otherwise leave a class out of training.
    groups : int array [trial], optional
        Trials of one group stay in one fold.
    trainable : bool array [trial], optional
        The trials that may train; by default all.
    repeats, seed : int
        The number of draws of random folds, and their seed.

    Returns
    -------
    Folds
        Its notes say where it departs from what was asked.

    Raises
    ------
    InputError
        If some training set must lack a class.
    """
    trainable = np.ones(len(codes), bool) if trainable is None else trainable

    def left_out(index: np.ndarray) -> list[object]:
        """The classes that lie wholly in one fold."""
        table = np.zeros((len(index), len(classes), index.max() + 1), bool)
        table[np.arange(len(index))[:, None], codes[trainable], index[:, trainable]] = True
        return [classes[int(code)] for code in np.flatnonzero((table.sum(axis=2) < 2).any(axis=0))]

    sizes = np.bincount(codes[trainable], minlength=len(classes))
    rarest = f"'{as_text(classes[int(sizes.argmin())])}' has {counted(int(sizes.min()), 'trial')} to train on"
    if sizes.min() < 2:
        raise InputError(
            f"Class {rarest}, and cross-validation needs 2. Leave it out with classes, or use split."
        )
    if isinstance(folds, pd.Series):
        index = _from_column(folds)
        if missing := left_out(index):
            raise InputError(
                f"folds: every trial of {listing(missing)} has the same '{folds.name}', so one training "
                "set would lack that class. Choose another column, or a number of folds."
            )
        return Folds(index, "column")

    count = min(folds, int(sizes.min()))
    notes = [f"Used {count} folds instead of {folds}, since class {rarest}."] if count < folds else []
    by_class = scheme == "stratified"
    repeats = repeats if scheme == "random" else 1
    index = assign(codes, count, scheme, by_class, groups, repeats, seed)
    if not by_class and (missing := left_out(index)):
        notes.append(f"Folds are stratified: {scheme} ones would leave {listing(missing)} out of training.")
        by_class, scheme = True, "random" if scheme == "random" else "stratified"
        index = assign(codes, count, scheme, by_class, groups, repeats, seed)
    if missing := left_out(index):
        raise InputError(
            f"The training trials of {listing(missing)} cannot be spread over folds: they lie in one group "
            "or one short stretch. Leave that class out with classes, or assign folds from a column."
        )
    if index.max() + 1 < count:
        notes.append(f"Used {index.max() + 1} folds instead of {count}, to keep each group whole.")
    return Folds(index, scheme, by_class, tuple(notes))


def _from_column(column: pd.Series) -> np.ndarray:
    if blank := int(column.isna().sum()):
        raise InputError(
            f"folds: '{column.name}' is blank for {counted(blank, 'trial')}. Fill it in, or leave them out "
            "with where."
        )
    return pd.factorize(column, sort=True)[0][None]
