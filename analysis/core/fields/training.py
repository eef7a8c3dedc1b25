"""The fields that say how trials are used: which train, which are tested, and how classes are balanced."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel

from ...decoding.design import Validation
from .. import options
from ..params import Conditions, Values, param

Columns = Annotated[tuple[str, ...], *get_args(Values)[1:]]


class TrainingFields(BaseModel, defer_build=True):
    """Which trials train and which are tested, and how training sets are drawn."""

    repeats: int | None = param(
        None,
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
    balance_over: Columns | None = param(
        None,
        "Balance over",
        "Other labels that are given the same mix in every class, so that they cannot explain the score.",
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
    match_means: bool = param(
        True,
        "Match mean rates",
        "Shifts a tested condition that shares no trial with training to the training trials' mean, so that "
        "a change in overall rate cannot hide a transfer.",
        place="folded",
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

    @property
    def subsamples(self) -> bool:
        return self.balance == "subsample" or bool(self.train_per_class or self.balance_over)

    @property
    def transfers(self) -> bool:
        """Whether other trials are tested than train."""
        return (self.train_where or None) != (self.test_where or None)


class PoolingFields(BaseModel, defer_build=True):
    """How the sessions of a study are joined into one pseudo-population."""

    pseudo_trials: int | None = param(
        None,
        "Pseudo-trials a fold",
        "Of each class, when a study is pooled: 1 if folds is given, or else 0, which means all.",
        ge=0,
        le=100_000,
        place="folded",
    )
