"""The units table, and the stretches of the clock in which units were observed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...text import counted, listing
from ..areas import areas_in
from ..clock import Intervals, seconds_to_ticks
from ..description import Description
from ..session import Session, find_column
from ..table import Table, natural_order, rows_text
from .ids import Id, check_distinct, encode, matched, row_ids
from .trials import LONGEST_S, check_spans, tidy_labels


def checked_units(
    given: Table | None, description: Description, spiking: Sequence[str] = ()
) -> tuple[Table, np.ndarray]:
    """The listed units and then any others that spike, and the row of each of the `spiking` ids."""
    if given is None:
        (fired,) = matched(spiking)
        ids = sorted(set(fired), key=lambda unit: unit if isinstance(unit, int) else natural_order(unit))
        table = Table(pd.DataFrame({"unit": ids}), "units")
        return table, pd.Index(ids).get_indexer(fired)
    table = given.with_roles(description.for_table("units"), ["unit"])
    listed, fired = matched(row_ids(table, "unit"), spiking)
    check_distinct(table, "unit", listed, "Give each unit one row.")
    unlisted, notes = sorted(set(fired) - set(listed), key=natural_order), list(table.notes)
    if unlisted and listed and set(fired).isdisjoint(listed):
        raise table.error(
            f"it lists the units {listing(listed)}, but the spikes are of {listing(unlisted)}. "
            "Use the same ids in both."
        )
    if unlisted:
        notes.append(
            f"{table.name} has no row for {counted(len(unlisted), 'unit')} with spikes, kept with empty "
            f"columns: {listing(unlisted)}."
        )
    ids = [*listed, *unlisted]
    frame = table.frame.drop(columns="unit")
    if unlisted:
        frame = frame.astype(object).reindex(range(len(ids)))
    tidy = tidy_labels(Table(frame, table.name, tuple(notes)))
    tidy.frame.insert(0, "unit", ids)
    if (areas := _areas(tidy, description)) is not None:
        tidy.frame["area"] = areas
    return tidy, pd.Index(ids).get_indexer(fired)


def _areas(units: Table, description: Description) -> pd.Series | None:
    """From the column that `[columns]` names ("" for none), or else one with a usual name."""
    stated = description.for_table("units").column("area")
    if stated == "area":
        return None if "area" in units else areas_in(units.frame)
    return units.frame[find_column(units.frame, stated, "session.toml, area")] if stated else None


def without_invalid(session: Session, invalid: Table) -> Session:
    """With an NWB file's bad stretches unobserved: for one `unit`, or for all where a row names none."""
    frame = invalid.frame
    if (blank := frame["start"].isna().to_numpy()).any():
        raise invalid.error(f"{rows_text(blank)} has neither a start nor a stop. Fill them in, or delete it.")
    check_spans(invalid, frame["start"].to_numpy(), frame["stop"].to_numpy())
    starts, stops = (seconds_to_ticks(frame[end].clip(-LONGEST_S, LONGEST_S)) for end in ("start", "stop"))
    codes, texts = encode(frame["unit"]) if "unit" in frame else (np.full(len(frame), -1), [])
    known, named = matched(list(map(str, session.units["unit"])), texts)
    gaps = {
        int(row): Intervals.merged(starts[codes == code], stops[codes == code])
        for code, row in enumerate(pd.Index(known).get_indexer(named))
        if row >= 0
    }
    shared = session.observed.without(Intervals.merged(starts[codes < 0], stops[codes < 0]))
    note = (
        f"invalid_times marks {counted(frame.index.nunique(), 'stretch', 'stretches')}, taken as not recorded"
    )
    note += ", on only one probe where the tags name it." if gaps else "."
    return replace(session.without(gaps), observed=shared, notes=(*session.notes, note))


def checked_observed(
    given: Table, description: Description, unit_ids: Sequence[Id]
) -> tuple[Intervals, dict[int, Intervals], list[str]]:
    """What was observed of all units, what of single units by their rows, and notes."""
    table = given.with_roles(description.for_table("observed"), ["start", "stop"], ["unit"])
    per_second = description.reading.per_second(given.time_unit or description.reading.trial_times)
    starts, stops = (table.numbers(name) / per_second for name in ("start", "stop"))
    if not len(table) or (blank := np.isnan(starts) | np.isnan(stops)).any():
        where = rows_text(blank) if len(table) else "the table"
        raise table.error(f"a start or stop is missing in {where}. Fill both in.")
    check_spans(table, starts, stops)
    starts, stops = (seconds_to_ticks(times.clip(-LONGEST_S, LONGEST_S)) for times in (starts, stops))
    codes, texts = encode(table.frame["unit"]) if "unit" in table else (np.full(len(table), -1), [])
    known, named = matched([str(unit) for unit in unit_ids], texts)
    rows = pd.Index(known).get_indexer(named)
    notes = list(table.notes)
    if unknown := [unit for unit, row in zip(named, rows, strict=True) if row < 0]:
        notes.append(f"{table.name} names units that the session lacks: {listing(unknown)}.")
    by_unit = {
        int(rows[code]): Intervals.merged(starts[own], stops[own])
        for code, own in pd.Series(codes).groupby(codes).indices.items()
        if code >= 0 and rows[code] >= 0
    }
    if (codes < 0).any():
        return Intervals.merged(starts[codes < 0], stops[codes < 0]), by_unit, notes
    if unnamed := [unit for row, unit in enumerate(unit_ids) if row not in by_unit]:
        notes.append(f"Taken as observed throughout, having no row in {table.name}: {listing(unnamed)}.")
        return Intervals.always(), by_unit, notes
    return Intervals.merged(starts, stops), by_unit, notes
