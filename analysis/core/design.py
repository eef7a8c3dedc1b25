"""The fields that say how trials are used: which train, which are tested, and how classes are balanced."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.session import Session
from ..decoding import folds as cutting
from ..decoding.design import Sampling, SessionDesign, Validation, combine
from ..errors import InputError
from ..features.filters import matching_rows
from ..features.labels import is_continuous, make_classes
from ..features.matrix import Features
from ..features.selection import Selection
from ..features.windows import Windows
from ..stats.nulls import Nulls, make_nulls
from ..text import listing
from . import options
from .params import Conditions, param
from .signals import SignalRequest


class DesignRequest(SignalRequest):
    repeats: int | None = param(
        None,
        "Repeats",
        "Averages the score over so many draws of random folds, subsamples or pseudo-trials.",
        ge=1,
        le=200,
        place="folded",
    )
    pseudo_trials: int | None = param(
        None,
        "Pseudo-trials a fold",
        "Of each class, when a study is pooled: 1 if folds is given, or else 0, which means all.",
        ge=0,
        le=100_000,
        place="folded",
    )
    balance: Literal["weights", "subsample"] = param(
        "weights",
        "Balance classes by",
        "Equal priors or class weights, or training on equally many trials of each class.",
        place="folded",
    )
    train_per_class: int | None = param(
        None,
        "Training trials per class",
        "Subsamples each training set to at most so many trials of each class.",
        ge=1,
        le=10_000_000,
        empty="all",
        place="folded",
    )
    balance_over: str | None = param(
        None,
        "Balance over",
        "A second label that is given the same mix in every class, so that it cannot explain the score.",
        empty="nothing",
        options=options.labels,
        place="folded",
    )
    train_where: Conditions | None = param(
        None, "Train on", "Trains only on these trials; a filter like `where`.", empty="all", place="folded"
    )
    test_where: Conditions | None = param(
        None, "Test on", "Tests only these trials; a filter like `where`.", empty="all", place="folded"
    )
    score_label: str | None = param(
        None,
        "Score against",
        "Trains on the label, but scores against this column, which holds the same classes.",
        empty="the label",
        options=options.labels,
        place="folded",
    )
    shuffle_noise: bool = param(
        False,
        "Remove noise correlations",
        "Shuffles each unit's trials on their own, within each class and fold.",
        place="folded",
    )
    validation: Validation = param(
        "none",
        "Validation fold",
        "Keeps the fold after each test fold out of training too, and scores either it or the test fold.",
        place="hidden",
    )

    def choose(self, session: Session) -> Selection:
        chosen = super().choose(session)
        if self.regresses:
            chosen = replace(chosen, classes=("all trials",), codes=np.zeros_like(chosen.codes))
        if self.balance_over is not None:
            present = chosen.column(self.balance_over, "balance_over").notna().to_numpy()
            chosen = chosen.keep_trials(present, f"with no value in {self.balance_over}")
        if self.train_where or self.test_where:
            chosen = chosen.keep_trials(np.logical_or(*self.roles(chosen)))
        return chosen

    def decoded_trials(self, session: Session) -> Selection:
        """The trials and units that are decoded: every unit was recorded on every trial."""
        return self.select(session).complete()

    def read_range(self, selection: Selection, bin_ms: float | None) -> Features:
        """One cell for the whole range: units × bins."""
        return self.read_bins(selection, self.bins(bin_ms))

    def bins(self, bin_ms: float | None) -> Windows:
        return Windows.single(*self.range_ms) if bin_ms is None else Windows.bins(*self.range_ms, bin_ms)

    def roles(self, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
        """bool [trial]: which may train, and which may be tested."""
        trials = selection.session.trials
        trainable, testable = (
            matching_rows(trials, getattr(self, field) or {}, field)[selection.rows]
            for field in ("train_where", "test_where")
        )
        for field, chosen in (("train_where", trainable), ("test_where", testable)):
            if not chosen.any():
                raise InputError(f"{field}: none of the chosen trials passes this filter. Loosen it.")
        return trainable, testable

    def strata(self, selection: Selection) -> pd.Series | None:
        """The second label; a measurement is cut into its quartiles."""
        if self.balance_over is None:
            return None
        if self.regresses:
            raise InputError("balance_over: a regression has no classes to balance. Leave it out.")
        column = selection.column(self.balance_over, "balance_over")
        return pd.qcut(column, 4, labels=False, duplicates="drop") if is_continuous(column) else column

    def sampling(self) -> Sampling:
        subsample = self.balance == "subsample" or bool(self.train_per_class or self.balance_over)
        return Sampling(subsample, self.train_per_class, self.validation, self.seed)

    def design(self, selection: Selection) -> SessionDesign:
        """How one session's trials are used. It needs no features, so it is cheap."""
        labels, classes = selection.codes, len(selection.classes)
        if self.regresses:
            labels, classes = selection.column(str(self.label), "label").to_numpy(np.float64), 0
            if not np.isfinite(labels).all() or labels.min() == labels.max():
                raise InputError(f"label: '{self.label}' is constant or infinite here. Choose another.")
        else:
            self.check_classes(selection)
        trainable, testable = self.roles(selection)
        truth, scorable = self._truth(selection)
        repeats = self.repeats or 1
        folds, groups = self.make_folds(selection, trainable, repeats), self.groups(selection)
        if len(folds.index) < repeats and (self.sampling().subsample or self.shuffle_noise):
            folds = replace(folds, index=np.repeat(folds.index, repeats, axis=0))
        refold = None
        if folds.follows_labels and classes and (selection.session.ordered or folds.scheme == "random"):
            settings: dict[str, Any] = {"groups": groups, "repeats": len(folds.index), "seed": self.seed}
            refold = partial(
                cutting.assign, count=folds.count, scheme=folds.scheme, by_class=True, **settings
            )
        strata = self.strata(selection)
        return SessionDesign(
            labels,
            classes,
            folds,
            trainable,
            testable & scorable,
            self.sampling(),
            truth,
            None if strata is None else pd.factorize(strata, sort=True)[0],
            groups,
            refold,
        )

    def _truth(self, selection: Selection) -> tuple[np.ndarray | None, np.ndarray | bool]:
        """What `score_label` says of each trial, and whether that can be scored."""
        if self.score_label is None:
            return None, True
        if self.regresses or self.split is not None:
            raise InputError("score_label: it needs classes, not a split or a regression. Leave it out.")
        truth = pd.Index(selection.classes).get_indexer(selection.column(self.score_label, "score_label"))
        if truth.max() < 0:
            raise InputError(
                f"score_label: '{self.score_label}' holds none of the classes {listing(selection.classes)}. "
                "Choose a column that does."
            )
        return truth.clip(min=0), truth >= 0

    def design_nulls(self, selection: Selection, design: SessionDesign) -> Nulls:
        """Labels move only among trials that are used alike."""
        if not self.permutations:
            return Nulls({}, 0)
        ordered, folds = selection.session.ordered, design.folds
        alike = [design.trainable, design.testable, *([] if design.strata is None else [design.strata])]
        if folds.follows_labels and design.refold is None and not ordered:
            alike.append(folds.index[0])
        codes = design.labels
        if self.regresses:
            column = pd.Series(codes)
            codes = make_classes(column, "median" if is_continuous(column) else None)[1]
        return make_nulls(
            codes, self.permutations, self.seed, ordered=ordered, groups=design.groups, strata=combine(alike)
        )
