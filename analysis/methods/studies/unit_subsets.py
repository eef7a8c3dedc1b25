"""Random subsets of a session's units, for a sweep of `unit_count`."""

import numpy as np

from ...core.fields.trials import TrialFields
from ...core.trials import choose_trials
from ...data.session import Session
from ...errors import InputError
from ...text import counted
from ..units.response import response_range_ms
from ..units.rules import driven_units

_USUAL_COUNTS = (1, 2, 3, 5, 7, 10, 20, 50, 100, 200, 500, 1000)


def pool_units(fields: TrialFields, pool: str | None, session: Session) -> np.ndarray:
    """The ids of the units that subsets are drawn from: the chosen ones, or the driven ones among them."""
    every_trial = TrialFields(units=fields.units, align=fields.align, drop_silences=fields.drop_silences)
    selection = choose_trials(every_trial, session)
    if pool != "driven":
        return selection.recorded_over(*fields.range_ms).unit_ids
    range_ms = response_range_ms(session, fields.align)
    table = driven_units(selection.recorded_over(*range_ms), "paired", *range_ms)
    return table["unit"][table["driven"]].to_numpy()


def usual_pool(fields: TrialFields, session: Session) -> str:
    """The driven units if there are several, and else all."""
    try:
        return "driven" if len(pool_units(fields, "driven", session)) > 1 else "all"
    except InputError:  # nothing was recorded before the event
        return "all"


def usual_counts(fields: TrialFields, pool: str | None, session: Session) -> list[int]:
    available = len(pool_units(fields, pool, session))
    return [count for count in _USUAL_COUNTS if count <= available]


def draw_subsets(
    fields: TrialFields, pool: str | None, session: Session, counts: set[int], subsets: int, seed: int
) -> dict[int, list[tuple[object, ...]]]:
    """For each count, `subsets` random subsets of unit ids. Each contains the smaller one of its place."""
    unit_ids = pool_units(fields, pool, session)
    if len(unit_ids) < max(counts):
        units = counted(len(unit_ids), "driven unit" if pool == "driven" else "unit")
        raise InputError(f"it has {units}, fewer than {max(counts)}. Ask for fewer, or draw from all units.")
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(len(unit_ids)) for _ in range(subsets)]
    return {count: [tuple(unit_ids[np.sort(order[:count])].tolist()) for order in orders] for count in counts}
