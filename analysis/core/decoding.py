"""The base of every decoding analysis: the problem that its fields pose for a session or a study."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from ..decoding.design import Design
from ..errors import InputError
from ..features.behaviour import first_reactions_ms, movement_note
from ..features.filters import in_words
from ..features.matrix import Features
from ..features.selection import Selection
from ..stats.nulls import STRETCH, Nulls
from .context import Context
from .design import DesignRequest
from .pooling import pool_sessions
from .problem import Problem

Reader = Callable[[Selection], Features]
_RESAMPLES = 20


class DecodingRequest(DesignRequest):
    # Whether a study is decoded as one pseudo-population, and not session by session.
    pools_sessions: ClassVar[bool] = False

    def resolve(self, context: Context) -> Self:
        """As in the decoding toolboxes, a given number of folds is the number of pseudo-trials a class."""
        request = super().resolve(context)
        if not self.pools_sessions or len(context.study.sources) == 1:
            return request.filled(repeats=1)
        request = request.filled(pseudo_trials=0 if self.folds is None else 1)
        return request.filled(repeats=_RESAMPLES if request.pseudo_trials else 1)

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
        for verb, field in (("Training", "train_where"), ("Testing", "test_where")):
            if conditions := getattr(self, field):
                sentences.append(f"{verb} used only trials with {in_words(conditions)}.")
        if self.score_label:
            sentences.append(f"Predictions were scored against {self.score_label}.")
        if "metric_title" in facts and "folds" in facts:
            sentences.append(f"{facts['metric_title']} was pooled over {facts['folds']}.")
        if facts.get("nulls"):
            if facts.get("pseudo_population"):
                sentences.append("For a null, each session's own labels were rearranged before pooling.")
            larger = ", and the larger p is reported" if " and " in facts["nulls"] else ""
            sentences.append(
                f"The whole cross-validation was rerun for {facts['nulls']} of the labels{larger}."
            )
            sentences += [
                f"A {kind} shuffle mixed the labels within stretches of {STRETCH} {items}."
                for kind, items in (("local", "trials or groups"), ("block", "blocks"))
                if f"{kind} shuffle" in facts["nulls"]
            ]
        return " ".join(sentences)
