"""Filters as the tags that a picker shows: "area = V1", "reaction_ms >= 200"."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...analysis.features.filters import distinct, is_numeric
from ...analysis.features.labels import is_continuous
from ...analysis.text import as_text

_TAG = re.compile(r"(.+?)\s*(>=|<=|=)\s*(.*)", re.DOTALL)
_SIGNS = {"min": ">=", "max": "<="}
_MOST_SUGGESTIONS = 2000


def to_tags(conditions: Any) -> list[str]:
    """One tag for each condition, or for each id in a list of units."""
    if not isinstance(conditions, Mapping):
        return [as_text(unit) for unit in _listed(conditions)]
    tags = []
    for column, wanted in conditions.items():
        if isinstance(wanted, Mapping):
            tags += [f"{column} {_SIGNS.get(end, end)} {as_text(bound)}" for end, bound in wanted.items()]
        else:
            tags += [f"{column} = {as_text(value)}" for value in _listed(wanted)]
    return tags


def _listed(values: Any) -> list[Any]:
    return [] if values is None else list(values) if isinstance(values, list | tuple) else [values]


def from_tags(tags: list[str], of_units: bool) -> Any:
    """The filter that tags stand for. Other text is taken as a unit's id, or else as a column's name."""
    conditions: dict[str, Any] = {}
    for tag in tags:
        match = _TAG.fullmatch(tag.strip())
        column, sign, value = match.groups() if match else ("unit", "=", tag) if of_units else (tag, "=", "")
        known = conditions.get(column)
        if sign == "=":
            conditions[column] = [*known, value] if isinstance(known, list) else [value]
        else:
            end = "min" if sign == ">=" else "max"
            conditions[column] = {**known, end: value} if isinstance(known, dict) else {end: value}
    if of_units and list(conditions) == ["unit"] and isinstance(conditions["unit"], list):
        return conditions["unit"]
    return conditions or None


def suggested_tags(table: pd.DataFrame) -> list[str]:
    """Each column's values, or for a measurement its quartiles; unit ids come last."""
    tags = []
    for name, column in table.items():
        if name == "unit":
            continue
        if is_numeric(column) and is_continuous(column):
            low, middle, high = column.quantile([0.25, 0.5, 0.75])
            tags += [f"{name} >= {bound:.4g}" for bound in (low, middle)]
            tags += [f"{name} <= {bound:.4g}" for bound in (middle, high)]
        else:
            tags += [f"{name} = {as_text(value)}" for value in distinct(column)[:100]]
    ids = map(as_text, table["unit"].tolist()) if "unit" in table else ()
    return list(dict.fromkeys([*tags, *ids]))[:_MOST_SUGGESTIONS]
