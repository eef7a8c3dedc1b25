"""A sweep's grids, each from field names to their values: checked, crossed, and put in words and cells."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from ...core.request import Request
from ...errors import InputError
from ...text import listing
from .sweeping import LENGTH, UNIT_COUNT, is_number, title_of, value_text

Grids = Sequence[Mapping[str, Sequence[Any]]]
_MOST_POINTS = 50_000


def check_grids(grids: Grids, sessions: int, subsets: int) -> None:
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
    """Every distinct combination, less those whose bin is longer than their window unless that is all."""
    crossed = (dict(zip(grid, each, strict=True)) for grid in grids for each in product(*grid.values()))
    settings = list({repr(setting): setting for setting in crossed}.values())

    def fits(setting: Mapping[str, Any]) -> bool:
        return not is_number(setting.get("bin_ms")) or setting["bin_ms"] <= abs(setting.get(LENGTH, np.inf))

    return list(filter(fits, settings)) or settings


def describe_grids(grids: Grids, kind: type[Request]) -> str:
    """For a paper's methods."""
    varied = "; ".join(
        f"{title_of(kind, name)} at {listing(map(value_text, values), 30)}"
        for grid in grids
        for name, values in grid.items()
    )
    text = f"The analysis was repeated with these settings: {varied}."
    if any(ms < 0 for grid in grids for ms in grid.get(LENGTH, ())):
        text += " A negative length is a control: a window that ends at the event."
    if any({LENGTH, "bin_ms"} <= grid.keys() for grid in grids):
        text += " No bin was tried in a shorter window."
    return f"{text} No score is corrected for the choice among settings."


def table_cells(
    settings: Sequence[Mapping[str, Any]], names: Sequence[str]
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """From a setting to its cells. A column is of numbers, or else all text; a field not set is blank."""
    numeric = {name for name in names if all(is_number(each[name]) for each in settings if name in each)}
    return lambda setting: {
        name: setting.get(name, np.nan) if name in numeric else value_text(setting.get(name, ""))
        for name in names
    }
