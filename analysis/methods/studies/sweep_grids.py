"""A sweep's grids, each a mapping from field names to values: their checks and settings."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from ...errors import InputError
from .sweeping import LENGTH, UNIT_COUNT, is_number, value_text

Grids = Sequence[Mapping[str, Sequence[Any]]]
_MOST_POINTS = 50_000


def check_grids(grids: Grids, sessions: int, subsets: int) -> None:
    """Refuse too many points, and times or unit counts that are not numbers."""
    sizes = (prod(map(len, grid.values())) * (subsets if UNIT_COUNT in grid else 1) for grid in grids)
    if (points := sessions * sum(sizes)) > _MOST_POINTS:
        raise InputError(
            f"values: this sweep has {points:,} points, past the limit of {_MOST_POINTS:,}. "
            "Use fewer values, subsets or sessions."
        )
    for grid in grids:
        if not all(is_number(ms) for name in ("start_ms", "stop_ms") for ms in grid.get(name, ())):
            raise InputError("values: each start_ms or stop_ms is a number of ms.")
        if not all(is_number(ms) and ms for ms in grid.get(LENGTH, ())):
            raise InputError(f"values: each {LENGTH} is a number of ms other than 0.")
        if not all(is_number(n) and n >= 1 and n % 1 == 0 for n in grid.get(UNIT_COUNT, ())):
            raise InputError(f"values: each {UNIT_COUNT} is a whole number from 1.")


def settings_of(grids: Grids) -> list[dict[str, Any]]:
    """Every distinct combination. Those whose bin is longer than their window are dropped, unless all are."""
    crossed = (dict(zip(grid, each, strict=True)) for grid in grids for each in product(*grid.values()))
    settings = list({repr(setting): setting for setting in crossed}.values())

    def fits(setting: Mapping[str, Any]) -> bool:
        return not is_number(setting.get("bin_ms")) or setting["bin_ms"] <= abs(setting.get(LENGTH, np.inf))

    return list(filter(fits, settings)) or settings


def setting_fields(setting: Mapping[str, Any], start_ms: float | None) -> dict[str, Any]:
    """The fields that a setting changes. A length counts from `start_ms`; a negative one ends at zero."""
    changes = {name: value for name, value in setting.items() if name not in (LENGTH, UNIT_COUNT)}
    if (length_ms := setting.get(LENGTH)) is not None:
        window_start_ms = changes.get("start_ms", start_ms) if length_ms > 0 else length_ms
        changes.update(start_ms=window_start_ms, stop_ms=window_start_ms + abs(length_ms))
    return changes


def has_time(setting: Mapping[str, Any], start_ms: float, stop_ms: float) -> bool:
    """Whether a setting's window ends after it starts. An end that it does not change is the given one."""
    fields = {"start_ms": start_ms, "stop_ms": stop_ms} | setting_fields(setting, start_ms)
    return bool(fields["start_ms"] < fields["stop_ms"])


def setting_columns(
    settings: Sequence[Mapping[str, Any]], names: Sequence[str]
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """A function from a setting to its table columns: all numbers or all text, and blank where unset."""
    numeric = {name for name in names if all(is_number(each[name]) for each in settings if name in each)}
    return lambda setting: {
        name: setting.get(name, np.nan) if name in numeric else value_text(setting.get(name, ""))
        for name in names
    }
