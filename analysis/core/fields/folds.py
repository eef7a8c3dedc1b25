"""The fields of any cross-validated score: its folds, and the permutations that test it."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from ...decoding.folds import Scheme
from ..context import Context
from ..params import param

FOLDS = 10
PERMUTATIONS = 199


def _trial_columns(request: Any, context: Context) -> list[str]:
    return [column for column in context.session.trials.columns if column not in context.session.events]


class PermutationFields(BaseModel, defer_build=True):
    """The test of a score against rearranged labels."""

    permutations: int | None = param(
        None,
        "Permutations",
        "Reruns with rearranged labels, for each of the two nulls; 0 for no test.",
        ge=0,
        le=100_000,
        slider=(0, 19, 99, 199, 499, 999),
    )


class FoldFields(BaseModel, defer_build=True):
    """Which trials are held out together."""

    folds: Annotated[int, Field(ge=2, le=1000)] | str | None = param(
        None,
        "Folds",
        "How many folds, 10 by default, or the trials column that assigns them.",
        place="folded",
    )
    fold_scheme: Scheme | None = param(
        None,
        "Fold scheme",
        "Contiguous stretches of trials, which drift cannot exploit; stratified by class; or random.",
        place="folded",
    )
    group_by: str | None = param(
        None,
        "Keep together",
        "A trials column whose groups are never cut by a fold; `group`, if there is one.",
        options=_trial_columns,
        place="folded",
    )
