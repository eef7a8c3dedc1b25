"""The fields of any cross-validated score: folds, metric and permutations."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from ..data.session import find_column
from ..decoding.folds import Folds, Scheme, make_folds
from ..errors import InputError
from ..features.selection import Selection
from ..stats.nulls import Nulls, make_nulls
from ..text import as_text, counted
from .context import Context
from .params import param
from .trials import TrialRequest

FOLDS = 10
MOST_CLASSES = 200


def _trial_columns(request: Any, context: Context) -> list[str]:
    return [column for column in context.session.trials.columns if column not in context.session.events]


class ScoringRequest(TrialRequest):
    metric: Literal["balanced_accuracy", "accuracy", "peirce", "roc_auc", "information"] = param(
        "balanced_accuracy", "Score", "How the held-out predictions, pooled over folds, are scored."
    )
    permutations: int | None = param(
        None,
        "Permutations",
        "Reruns with rearranged labels, for each of the two nulls; 0 for no test.",
        ge=0,
        le=100_000,
        slider=(0, 19, 99, 199, 499, 999),
    )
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

    def default_permutations(self) -> int:
        return 199

    def resolve(self, context: Context) -> Self:
        request, session = super().resolve(context), context.session
        if isinstance(request.folds, str) and request.folds.isdecimal():
            request = request.replace(folds=int(request.folds))
        return request.filled(
            folds=FOLDS,
            permutations=request.default_permutations(),
            fold_scheme="contiguous" if session.ordered else "stratified",
        )

    def groups(self, selection: Selection) -> np.ndarray | None:
        """Each trial's group as an integer. A trial with none is a group of its own."""
        name = self.group_by or selection.session.role("group")
        if name is None:
            return None
        session = selection.session
        groups = session.coded(find_column(session.trials, name, "group_by"))[1][selection.rows]
        return np.where(groups < 0, groups.max() + 1 + np.arange(len(groups)), groups)

    def check_classes(self, selection: Selection) -> None:
        if len(selection.classes) < 2:
            raise InputError(
                f"label: every chosen trial has {self.label} '{as_text(selection.classes[0])}', and one "
                "class cannot be decoded. Keep more classes or trials, or choose another label."
            )
        if len(selection.classes) > MOST_CLASSES:
            raise InputError(
                f"label: '{self.label}' has {counted(len(selection.classes), 'value')}, and at most "
                f"{MOST_CLASSES} classes can be decoded. Choose some with classes, or use split."
            )

    def make_folds(
        self, selection: Selection, trainable: np.ndarray | None = None, repeats: int = 1
    ) -> Folds:
        return make_folds(
            selection.codes,
            selection.classes,
            selection.column(self.folds, "folds") if isinstance(self.folds, str) else self.folds or FOLDS,
            self.fold_scheme or "contiguous",
            groups=self.groups(selection),
            trainable=trainable,
            repeats=repeats,
            seed=self.seed,
        )

    def make_nulls(self, selection: Selection, folds: Folds) -> Nulls:
        """Of unknown order, trials are shuffled within their stratified fold, which so stays stratified."""
        ordered = selection.session.ordered
        return make_nulls(
            selection.codes,
            self.permutations or 0,
            self.seed,
            ordered=ordered,
            groups=self.groups(selection),
            strata=folds.index[0] if folds.follows_labels and not ordered else None,
        )
