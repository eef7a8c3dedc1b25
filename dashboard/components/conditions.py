"""Filters as the tags that a picker shows: "area = V1", "reaction_ms >= 200"."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd

from ...analysis.features.filters import Value, distinct, is_numeric
from ...analysis.features.labels import is_continuous
from ...analysis.text import as_text

_SIGNS = {"min": ">=", "max": "<=", "not": "!=", "above": ">", "below": "<"}
_COMPARISONS = {sign: name for name, sign in _SIGNS.items()}
_ANY_SIGN = "|".join([*_COMPARISONS, "="])
# A sign between spaces wins, since a column's name may hold one too.
_TAGS = [re.compile(rf"(.+?){space}({_ANY_SIGN}){space}(.*)", re.DOTALL) for space in (r"\s+", r"\s*")]
_MOST_SUGGESTIONS, _MOST_VALUES = 2000, 300


class Suggestions(NamedTuple):
    """What one table offers to a filter."""

    values: dict[Hashable, list[Value]]
    ranges: dict[Hashable, list[str]]
    ids: list[str]


def to_tags(conditions: Any) -> list[str]:
    """One tag for each condition, or for each id in a list of units."""
    if not isinstance(conditions, Mapping):
        return [as_text(unit) for unit in _listed(conditions)]
    tags = []
    for column, wanted in conditions.items():
        if isinstance(wanted, Mapping):
            for comparison, values in wanted.items():
                sign = _SIGNS.get(comparison, comparison)
                tags += [f"{column} {sign} {as_text(value)}" for value in _listed(values)]
        else:
            tags += [f"{column} = {as_text(value)}" for value in _listed(wanted)]
    return tags


def _listed(values: Any) -> list[Any]:
    return [] if values is None else list(values) if isinstance(values, list | tuple) else [values]


def from_tags(tags: list[str], of_units: bool) -> Any:
    """The filter that tags stand for. Other text is taken as a unit's id, or else as a column's name."""
    conditions: dict[str, Any] = {}
    for tag in tags:
        match = next(filter(None, (pattern.fullmatch(tag.strip()) for pattern in _TAGS)), None)
        column, sign, value = match.groups() if match else ("unit", "=", tag) if of_units else (tag, "=", "")
        known = conditions.get(column)
        if sign == "=":
            conditions[column] = [*known, value] if isinstance(known, list) else [value]
        else:
            others = known if isinstance(known, dict) else {}
            given = [*others.get("not", []), value] if sign == "!=" else value
            conditions[column] = others | {_COMPARISONS[sign]: given}
    if of_units and list(conditions) == ["unit"] and isinstance(conditions["unit"], list):
        return conditions["unit"]
    return conditions or None


def suggestions_for(table: pd.DataFrame) -> Suggestions:
    """Each column's values, or for a measurement its quartiles, and the ids of units."""
    suggestions = Suggestions({}, {}, [])
    for name, column in table.items():
        if name == "unit":
            suggestions.ids.extend(map(as_text, column.tolist()[:_MOST_SUGGESTIONS]))
        elif is_numeric(column) and is_continuous(column):
            low, middle, high = column.quantile([0.25, 0.5, 0.75])
            bounds = [(">=", low), (">=", middle), ("<=", middle), ("<=", high)]
            suggestions.ranges[name] = [f"{name} {sign} {bound:.4g}" for sign, bound in bounds]
        else:
            suggestions.values[name] = distinct(column)[:_MOST_VALUES]
    return suggestions


def merged_tags(sessions: Sequence[Suggestions]) -> list[str]:
    """The values of all the sessions, then each measurement's first quartiles, then the first one's ids."""
    values: dict[Hashable, set[Value]] = defaultdict(set)
    ranges: dict[Hashable, list[str]] = {}
    for session in sessions:
        ranges = ranges | {name: tags for name, tags in session.ranges.items() if name not in ranges}
        for name, own in session.values.items():
            values[name].update(own)
    tags = [
        f"{name} = {as_text(value)}"
        for name, own in values.items()
        for value in sorted(own, key=lambda value: (isinstance(value, str), value))[:_MOST_VALUES]
    ]
    ids = sessions[0].ids if sessions else []
    return list(dict.fromkeys([*tags, *chain(*ranges.values()), *ids]))[:_MOST_SUGGESTIONS]
