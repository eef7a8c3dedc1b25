"""A decoding problem, ready to run: features, design, nulls and decoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.design import Design
from ...decoding.plan import Plan
from ...decoding.search import Setting, recording_choices
from ...decoding.training_noise import Scorer, discounted
from ...decoding.validation import Decoder, Outcome, cross_validate, null_maxima
from ...features.matrix import Features
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.nulls import ALPHA, Nulls
from ...work import stage
from ..context import Context
from ..result import Result

_SLOW_PRODUCTS = 2_000_000_000  # in the Gram or covariance matrices of all windows: a quarter of a second


@dataclass(frozen=True, eq=False)
class Scored:
    outcome: Outcome
    p: np.ndarray  # [window], corrected over windows; NaN with no test, or before it is done
    threshold: float | None = None  # the score to exceed for p ≤ 0.05
    maxima: dict[str, np.ndarray] = field(default_factory=dict)  # each permutation's best score, by null


@dataclass(frozen=True, eq=False)
class Problem:
    features: Features
    design: Design
    plans: list[Plan]  # the splits of the real labels, one plan for each repeat
    nulls: Nulls
    decoder: Decoder
    facts: dict[str, Any]
    notes: list[str]
    selection: Selection | None  # None for a pseudo-population

    @property
    def truth(self) -> np.ndarray:
        """[trial]: the class codes or values that predictions are scored against."""
        plan = self.plans[0]
        return np.asarray((plan.labels if plan.truth is None else plan.truth)[0])

    @property
    def fold(self) -> np.ndarray:
        """[trial]: the split that tests it in the first repeat, or −1."""
        fold = np.full(len(self.truth), -1)
        for index, split in enumerate(self.plans[0].splits):
            fold[split.test] = index
        return fold

    @property
    def trials(self) -> pd.DataFrame:
        """Each trial's `row` in the trials table, its id there, and its `fold`. A pseudo-trial has row −1."""
        if self.selection is None:
            return pd.DataFrame({"row": -1, "fold": self.fold})
        return pd.DataFrame(
            {"row": self.selection.rows, "trial": self.selection.trial_ids, "fold": self.fold}
        )

    def solve(self, context: Context, as_result: Callable[[Scored], Result[Any]]) -> Result[Any]:
        """Cross-validate the real labels, and then test the scores against the nulls.

        Parameters
        ----------
        context : Context
            Receives partial Results: the scores are published before their test.
        as_result : callable
            Makes the analysis's Result from the scores so far.

        Returns
        -------
        Result
            With a table `chosen` added, if nested selection chose settings.
        """
        choices: list[Setting] = []
        scored = self.score(lambda so_far: context.publish(lambda: as_result(so_far)), choices)
        result = as_result(scored)
        if stopped := self.nulls.stop_notes(scored.maxima):
            facts = {**result.facts, "nulls": self.nulls.describe(scored.maxima), "stopped_early": True}
            result = replace(result, facts=facts, notes=[*result.notes, *stopped])
        return _with_choices(result, choices) if choices else result

    def score(
        self, on_progress: Callable[[Scored], None] | None = None, choices: list[Setting] | None = None
    ) -> Scored:
        """The scores and their test. `choices` is given the settings that nested selection picks."""
        values, is_tested = self.features.values, bool(len(self.nulls))

        def publish(outcome: Outcome) -> None:
            if on_progress is not None:
                on_progress(Scored(outcome, np.full(len(values), np.nan)))

        share, choices = 0.1 if is_tested else 1.0, [] if choices is None else choices
        with stage("Decoding", 0, share), noting_unfinished_fits(self.notes), recording_choices(choices):
            # Before a test only the whole curve is shown, so that no part of one replaces a finished one,
            # unless the whole would keep the page waiting.
            in_parts = not is_tested or values.size * min(values.shape[1:]) > _SLOW_PRODUCTS
            outcome = cross_validate(values, self.plans, self.decoder, publish if in_parts else None)
        if is_tested:
            publish(outcome)
        with stage("Testing against rearranged labels", share, 1):
            maxima = null_maxima(values, self.design, self.nulls, self.decoder, observed=outcome.scores)
        p = p_values([self], outcome.scores, maxima)
        return Scored(outcome, p, self.nulls.threshold(maxima), self.nulls.by_null(maxima))

    def table(self, windows: Windows, scored: Scored) -> pd.DataFrame:
        chance = np.full(len(windows), self.facts["chance"])
        columns = [windows.start_ms, windows.stop_ms, scored.outcome.scores, chance, scored.p]
        return pd.DataFrame(np.column_stack(columns), columns=["start_ms", "stop_ms", "score", "chance", "p"])


def p_values(
    problems: Sequence[Problem], scores: np.ndarray, maxima: np.ndarray, scorer: Scorer | None = None
) -> np.ndarray:
    """p of the problems' mean `scores`, from the `maxima` of their nulls.

    A transfer that passes must pass again with the noise of its training trials allowed for. `scorer` scores
    a plan as `scores` were found, if that is not window by window.
    """
    first = problems[0]
    p = first.nulls.p_values(scores, maxima)
    if not first.facts.get("is_transfer") or not (p <= ALPHA).any():
        return p
    transfers = [
        (each.plans[0], scorer or partial(each.decoder.scores, each.features.values)) for each in problems
    ]
    with stage("Allowing for noise in the training trials", 1, 1):
        return first.nulls.p_values(
            discounted(scores, first.facts["chance"], transfers, first.nulls.seed), maxima
        )


def _with_choices(result: Result[Any], choices: list[Setting]) -> Result[Any]:
    """How often nested selection chose each setting, over all folds and windows."""
    fits = pd.DataFrame(choices).value_counts(sort=False).sort_index()
    chosen = fits.sort_values(ascending=False, kind="stable").reset_index(name="fits")
    usual = " and ".join(f"{name} {value:.3g}" for name, value in chosen.iloc[0].drop("fits").items())
    note = f"Nested selection most often chose {usual}: in {fits.max():,} of {len(choices):,} fits."
    return replace(result, tables={**result.tables, "chosen": chosen}, notes=[*result.notes, note])
