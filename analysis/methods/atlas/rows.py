"""The rows of an atlas: their names, their order, and which stand for the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...stats.permutation import ALPHA
from ...wording.columns import noun
from .fields import ALL_UNITS, AtlasRequest
from .tables import above_chance

LabelAndGroup = tuple[str, str]


def group_noun(request: AtlasRequest) -> str:
    """What a label's rows are: "area"."""
    return "group" if request.split_by else noun(request.unit_column or "group")


def row_names(rows: list[LabelAndGroup]) -> list[str]:
    """Names that tell these rows apart: by group, by label, or by both."""
    labels, groups = ({row[part] for row in rows} for part in (0, 1))
    if len(groups) == 1 and (len(labels) > 1 or groups == {ALL_UNITS}):
        return [noun(label) for label, _ in rows]
    return [group if len(labels) == 1 else f"{noun(label)} in {group}" for label, group in rows]


def exemplars(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """A few rows of one label, in order of onset: significant ones if there are any.

    A row that many animals show says more than one that a single session shows strongly.
    """
    found = rows[rows["p"] <= ALPHA]
    rows = ordered(rows if found.empty else found, "peak")
    rows = rows.sort_values("subjects_seen", ascending=False, kind="stable")
    return ordered(rows[rows["label"] == rows["label"].iloc[0]].head(count), "onset")


def ordered(rows: pd.DataFrame, order: str, labels: Sequence[str] = ()) -> pd.DataFrame:
    """Rows of the table `rows` by "onset" or by "peak". Those with no significant window come last.

    With `labels`, they are sorted by those first.
    """
    p, peak, chance, onset_ms = (
        rows[name].to_numpy() for name in ("p", "peak", "chance", "sustained_from_ms")
    )
    keys = [-above_chance(peak, chance), *([onset_ms] if order == "onset" else []), ~(p <= ALPHA)]
    if labels:
        keys.append(list(map(labels.index, rows["label"].tolist())))
    return rows.take(np.lexsort(keys))
