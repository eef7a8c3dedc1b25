"""The rows of an atlas: their names, their order, and which stand for the rest."""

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


def ordered(rows: pd.DataFrame, order: str) -> pd.DataFrame:
    """Rows of the table `rows` by "onset" or by "peak". Those with no significant window come last."""
    keys = {"quiet": ~(rows["p"] <= ALPHA), "lower": -above_chance(rows["peak"], rows["chance"])}
    by = ["quiet", "sustained_from_ms", "lower"] if order == "onset" else ["quiet", "lower"]
    return rows.loc[rows.assign(**keys).sort_values(by).index]
