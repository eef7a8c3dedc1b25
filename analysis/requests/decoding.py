"""The fields of every decoding analysis, and the problem that they pose for a session or a study."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from spikelens.analysis.data.session import Session
from spikelens.analysis.decoding import folds as cutting
from spikelens.analysis.decoding.design import Design, Sampling, SessionDesign, Validation, combine
from spikelens.analysis.decoding.nulls import Nulls, make_nulls
from spikelens.analysis.errors import InputError
from spikelens.analysis.features.behaviour import first_reactions_ms, movement_note
from spikelens.analysis.features.filters import matching_rows
from spikelens.analysis.features.labels import is_continuous, make_classes
from spikelens.analysis.features.matrix import Features
from spikelens.analysis.features.selection import Selection
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.requests import options
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import Conditions, param
from spikelens.analysis.requests.pooling import pool_sessions
from spikelens.analysis.requests.problem import Problem
from spikelens.analysis.requests.signals import SignalRequest
from spikelens.analysis.text import listing

Reader = Callable[[Selection], Features]


class DecodingRequest(SignalRequest):
    repeats: int = param(
        1,
        "Repeats",
        "Averages the score over so many draws of random folds, subsamples or pseudo-trials.",
        ge=1,
        le=200,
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
        folds, groups = self.make_folds(selection, trainable, self.repeats), self.groups(selection)
        if len(folds.index) < self.repeats and (self.sampling().subsample or self.shuffle_noise):
            folds = replace(folds, index=np.repeat(folds.index, self.repeats, axis=0))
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

    def fewest_training(self, session: Session) -> int:
        """The fewest training trials of any class in any fold, found without decoding."""
        plans = self.design(self.decoded_trials(session)).plans()
        return min(plan.fewest_training for plan in plans)

    def problem(self, context: Context, read: Reader, length_s: float) -> Problem:
        """For a session, or the pseudo-population of a study. `read` counts in windows of `length_s`."""

        def read_all(selection: Selection) -> Features:
            features = read(selection)
            if self.scale == "baseline" and features.units.max() >= 0:
                features = features.with_baseline(selection, self.range_ms, length_s)
            return features

        if len(context.study.sources) > 1:
            return self._posed(*pool_sessions(self, context.study, read_all), None)
        return self.session_problem(self.decoded_trials(context.session), read_all)

    def session_problem(self, selection: Selection, read: Reader) -> Problem:
        design, features = self.design(selection), read(selection)
        if self.shuffle_noise:
            design = replace(design, shuffled_units=features.units)
        reactions_ms = first_reactions_ms(selection.session, self.align, selection.rows)
        facts = {**selection.facts(), "folds": design.folds.describe(), "first_reactions_ms": reactions_ms}
        notes = [*selection.notes, *design.folds.notes, *movement_note(reactions_ms, self.range_ms[1])]
        return self._posed(features, design, self.design_nulls(selection, design), facts, notes, selection)

    def _posed(
        self,
        features: Features,
        design: Design,
        nulls: Nulls,
        facts: dict[str, Any],
        notes: list[str],
        selection: Selection | None,
    ) -> Problem:
        plans = design.plans()
        fewest = min(plan.fewest_training for plan in plans)
        if not fewest:
            cause = (
                f"balance_over: too few values of '{self.balance_over}' occur with every class"
                if self.balance_over
                else "folds: a training set is empty or lacks a class"
            )
            raise InputError(f"{cause}. Keep more trials or fewer classes, or change the folds.")
        # Single precision is too coarse for a nearly singular covariance, or a signal on a large offset.
        if self.classifier in ("lda", "ridge", "gaussian") and (
            self.shrinkage < 0.005 or not features.are_counts
        ):
            features = replace(features, values=features.values.astype(np.float64, copy=False))
        if self.classifier == "correlation" and len(features.units) == 1:
            notes.append("One feature has no correlation, so the score is chance. Choose another classifier.")
        decoder = self.decoder(features)
        facts = {
            **facts,
            "features": len(features.units),
            "train_per_class": fewest,
            "metric_title": decoder.metric.title,
            "chance": decoder.metric.chance(len(facts["classes"])),
            "nulls": nulls.describe(),
        }
        notes = [*notes, *features.notes, *nulls.notes]
        problem = Problem(features, design, plans, nulls, decoder, facts, notes, selection)
        if len(np.unique(problem.truth[problem.fold >= 0])) < 2:
            raise InputError("test_where: the tested trials are all of one class. Keep more of them.")
        return problem

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        sentences = [super().methods_text(facts), *self.describe_features(facts), self.describe_classifier()]
        if facts.get("pseudo_population"):
            sentences.append(
                f"Units of {facts['sessions']} sessions formed a pseudo-population, after each session's "
                "trials had been split into folds."
            )
        if self.shuffle_noise:
            sentences.append("Noise correlations were removed by shuffling each unit within class and fold.")
        if self.sampling().subsample:
            within = f" within each value of {self.balance_over}" if self.balance_over else ""
            most = f", at most {self.train_per_class} a class" if self.train_per_class else ""
            sentences.append(f"Training sets were subsampled to equal classes{within}{most}.")
        for verb, conditions in (("Training", self.train_where), ("Testing", self.test_where)):
            if conditions:
                sentences.append(f"{verb} used only trials with {_describe(conditions)}.")
        if self.score_label:
            sentences.append(f"Predictions were scored against {self.score_label}.")
        if "metric_title" in facts and "folds" in facts:
            sentences.append(f"{facts['metric_title']} was pooled over {facts['folds']}.")
        if facts.get("nulls"):
            larger = ", and the larger p is reported" if " and " in facts["nulls"] else ""
            sentences.append(
                f"The whole cross-validation was rerun for {facts['nulls']} of the labels{larger}."
            )
        return " ".join(sentences)


def _describe(conditions: Conditions) -> str:
    return " and ".join(
        f"{column} from {wanted.get('min', -np.inf):g} to {wanted.get('max', np.inf):g}"
        if isinstance(wanted, Mapping)
        else f"{column} {listing(wanted)}"
        for column, wanted in conditions.items()
    )
