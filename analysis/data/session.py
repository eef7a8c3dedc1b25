"""One recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text import as_text, choose_from, listing
from .activity import BinnedCounts, SpikeTrains
from .clock import Intervals, seconds_to_ticks
from .fingerprint import fingerprint
from .lfp import Lfp
from .silences import Silence, as_intervals, find_silences
from .table import header_key


def find_column(table: pd.DataFrame, name: str, what: str) -> str:
    """The table's own spelling of a column's name. `what` is the field that asked, for the error."""
    if name in table.columns:
        return name
    for column in table.columns:
        if header_key(column) == header_key(name):
            return str(column)
    raise InputError(f"{what}: there is no column '{name}'. {choose_from(name, table.columns)}")


def value_key(value: object, column: pd.Series) -> str:
    """A form in which a value from a URL or JSON equals the same value in the column."""
    if column.dtype.kind in "biuf":
        text = {"true": "1", "false": "0"}.get(str(value).lower(), str(value))
        try:
            return str(int(text)) if text.lstrip("-").isdecimal() else as_text(float(text) + 0.0)
        except ValueError:
            return text
    return as_text(value)


@dataclass(frozen=True, eq=False, repr=False)
class Session:
    """Trials, units and their activity, already checked.

    `trials` is in recorded order, with times in seconds. Trials that each have their own clock are laid
    far apart on one: `origins` holds the tick at which each trial's clock reads zero.
    """

    name: str
    trials: pd.DataFrame
    units: pd.DataFrame  # a `unit` column of integers or text, and any others
    activity: SpikeTrains | BinnedCounts | None = None
    lfp: Lfp | None = None
    origins: np.ndarray | None = None
    observed: Intervals = field(default_factory=Intervals.always)
    observed_by_unit: Mapping[int, Intervals] = field(default_factory=dict)  # by row of `units`
    meta: Mapping[str, Any] = field(default_factory=dict)  # as in session.toml
    notes: tuple[str, ...] = ()  # what reading it left out or assumed
    # Whether a column is an event, where its values say otherwise than its name.
    misnamed_events: Mapping[str, bool] = field(default_factory=dict)
    derived: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the rule of each derived label

    def __repr__(self) -> str:
        return f"Session({self.name!r}, {len(self.units)} units, {len(self.trials)} trials)"

    @cached_property
    def fingerprint(self) -> str:
        if self.lfp is not None and self.lfp.stamp:
            return fingerprint(replace(self, lfp=replace(self.lfp, data=None)))
        return fingerprint(self)

    @property
    def simulated(self) -> bool:
        return bool(self.meta.get("simulated", False))

    @property
    def ordered(self) -> bool:
        """Whether the rows of `trials` are in the order in which they were recorded."""
        return bool(self.meta.get("ordered", True))

    @cached_property
    def events(self) -> list[str]:
        """The columns that trials can be aligned to."""
        times = [name for name, dtype in self.trials.dtypes.items() if dtype.kind in "iuf"]
        return ["onset", *(name for name in times if self.misnamed_events.get(name, name.endswith("_time")))]

    @property
    def labels(self) -> list[str]:
        not_labels = {"trial", "group", *self.events}
        return [column for column in self.trials.columns if column not in not_labels]

    def role(self, role: str) -> str | None:
        """The trials column that plays a role such as `response` or `reaction_ms`, if there is one."""
        key = header_key(self.meta.get("columns", {}).get(role, role))
        if key and role in ("group", "context") and role in self.trials:
            name: str | None = role  # reading has renamed these
        else:
            name = self._columns_by_key.get(key)
        if role == "group" and name is not None and len(self.coded(name)[0]) < 2:
            return None  # one value throughout, such as "control", is the animal's group
        return name

    @cached_property
    def _columns_by_key(self) -> dict[str, str]:
        return {header_key(column): column for column in reversed(self.trials.columns.tolist())}

    def coded(self, column: str) -> tuple[list[Any], np.ndarray]:
        """A trials column's values in sorted order, and each row's index among them: -1 where it has none."""
        if column not in self._coded:
            codes, values = pd.factorize(self.trials[column], sort=True)
            codes.flags.writeable = False
            self._coded[column] = values.tolist(), codes
        return self._coded[column]

    @cached_property
    def _coded(self) -> dict[str, tuple[list[Any], np.ndarray]]:
        return {}

    @cached_property
    def unit_ids(self) -> np.ndarray:
        return np.asarray(self.units["unit"].to_numpy())

    @cached_property
    def trial_ids(self) -> np.ndarray:
        """What each trial is called on screen and in tables: its `trial`, or else its row, counted from 1."""
        if "trial" in self.trials:
            return np.asarray(self.trials["trial"].to_numpy())
        return np.arange(1, len(self.trials) + 1)

    def event_seconds(self, event: str, what: str = "align") -> np.ndarray:
        """Each trial's time of an event, NaN where it has none. `what` is the field that asked."""
        if event not in self._event_seconds:
            name = event[:-1] if event.endswith("_times") else event  # as ALF's files spell it
            if header_key(name) in map(header_key, self.labels):
                raise InputError(
                    f"{what}: there is no column of events '{name}'; {name} is a label. An event's name "
                    "ends in _time, and its times have the onsets' clock and unit. "
                    f"Choose from: {listing(self.events, 30)}."
                )
            event = find_column(self.trials[self.events], name, what)
        return self._event_seconds[event]

    @cached_property
    def _event_seconds(self) -> dict[str, np.ndarray]:
        seconds = np.array(
            [self.trials[event].to_numpy(np.float64, na_value=np.nan) for event in self.events]
        )
        seconds.flags.writeable = False
        return dict(zip(self.events, seconds, strict=True))

    def anchors(self, event: str, rows: np.ndarray) -> np.ndarray:
        """The ticks of an event in trials that have it."""
        ticks = seconds_to_ticks(self.event_seconds(event)[rows])
        return ticks if self.origins is None else ticks + self.origins[rows]

    def was_observed(
        self, rows: np.ndarray, units: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> np.ndarray:
        """bool [trial, unit]: whether the unit was recorded all through that trial's stretch of ticks."""
        in_trial = self.observed.covers(starts, stops)
        if isinstance(self.activity, BinnedCounts):
            onsets, edges = self.activity.onsets[rows], self.activity.edges
            in_trial &= (starts >= onsets + edges[0]) & (stops <= onsets + edges[-1])
        observed = np.repeat(in_trial[:, None], len(units), axis=1)
        for column, unit in enumerate(units.tolist() if self.observed_by_unit else ()):
            if unit in self.observed_by_unit:
                observed[:, column] &= self.observed_by_unit[unit].covers(starts, stops)
        return observed

    def without(self, gaps: Mapping[int, Intervals]) -> Self:
        """With these stretches unobserved, for units by their rows."""
        narrowed = {
            unit: self.observed_by_unit.get(unit, Intervals.always()).without(stretches)
            for unit, stretches in gaps.items()
        }
        return replace(self, observed_by_unit={**self.observed_by_unit, **narrowed})

    @cached_property
    def silences(self) -> list[Silence]:
        """Stretches with far too few spikes to have been recorded, though nothing marks them so."""
        return find_silences(self)

    def without_silences(self) -> Self:
        """With those stretches unobserved, and a note that says whose they are."""
        if not self.silences:
            return self
        by_unit: dict[int | None, list[Silence]] = {}
        for silence in self.silences:
            by_unit.setdefault(silence.unit, []).append(silence)
        whose = [
            "the whole population" if unit is None else self.units["unit"].iloc[unit] for unit in by_unit
        ]
        shared = self.observed.without(as_intervals(by_unit.get(None, [])))
        session = self.without({unit: as_intervals(own) for unit, own in by_unit.items() if unit is not None})
        note = f"Long silences are taken as not recorded, for {listing(whose)}."
        return replace(session, observed=shared, notes=(*self.notes, note))
