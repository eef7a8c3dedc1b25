"""The trials and units that an analysis works on, and their spike counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .. import settings
from ..data.activity import BinnedCounts
from ..data.clock import TICKS_PER_MS, ms_to_ticks
from ..data.derived import rules_behind
from ..data.session import Session, find_column
from ..errors import InputError
from ..text import counted, listing
from .endings import NEVER, Ending, counts_until, event_delays
from .filters import Filter, Value, chosen_units, find_values, matching_rows
from .labels import Split, make_classes
from .selection_facts import all_classes, typical_events_ms, uneven_loss_notes
from .windows import Windows


class LeftOut(NamedTuple):
    """As in "3 trials with no value in choice"."""

    size: int
    noun: str
    why: str
    classes: tuple[Value, ...] = ()  # that no trial is left of


@dataclass(frozen=True, eq=False)
class Selection:
    """Trials in recorded order. With no label, all are of the one class "all trials"."""

    session: Session
    align: str
    label: str | None
    rows: np.ndarray  # [trial], of session.trials
    units: np.ndarray  # [unit], of session.units
    classes: tuple[Value, ...]
    codes: np.ndarray  # [trial], index into classes
    observed: np.ndarray  # bool [trial, unit]
    notes: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    ending: Ending | None = None  # if the range ends at an event

    @property
    def trials(self) -> pd.DataFrame:
        return self.session.trials.iloc[self.rows]

    @property
    def trial_ids(self) -> np.ndarray:
        return self.session.trial_ids[self.rows]

    @property
    def unit_ids(self) -> np.ndarray:
        return self.session.unit_ids[self.units]

    @property
    def anchors(self) -> np.ndarray:
        return self.session.anchors(self.align, self.rows)

    def column(self, name: str, what: str) -> pd.Series:
        """A trials column, for the selected trials. `what` is the field that asked, for the error."""
        return self.session.trials[find_column(self.session.trials, name, what)].iloc[self.rows]

    def keep_trials(self, keep: np.ndarray, why: str | None = None) -> Self:
        """Keep some of the trials. A class that is left with no trial is dropped.

        Parameters
        ----------
        keep : bool array [trial]
        why : str, optional
            The end of the note "Left out 3 trials ...". Without it, no note is added.

        Returns
        -------
        Selection
        """
        if keep.all():
            return self
        if not keep.any():
            raise InputError(f"No trial is left after leaving out those {why or 'not chosen'}.")
        present, codes = np.unique(self.codes[keep], return_inverse=True)
        notes, left_out = [], []
        if why:
            emptied = tuple(name for code, name in enumerate(self.classes) if code not in present)
            left_out.append(LeftOut(int((~keep).sum()), "trial", why, emptied))
            notes.append(f"Left out {counted(left_out[0].size, 'trial')} {why}.")
            if emptied:
                notes.append(f"That leaves no trial of {listing(emptied)}.")
        return replace(
            self,
            rows=self.rows[keep],
            classes=tuple(self.classes[code] for code in present),
            codes=codes,
            observed=self.observed[keep],
            notes=(*self.notes, *notes),
            left_out=(*self.left_out, *left_out),
        )

    def keep_units(self, keep: np.ndarray, why: str | None = None) -> Self:
        """Keep some of the units.

        Parameters
        ----------
        keep : bool array [unit]
        why : str, optional
            The end of the note "Left out 3 units ...". Without it, no note is added.

        Returns
        -------
        Selection
        """
        if keep.all():
            return self
        gone = self.unit_ids[~keep]
        kept = replace(self, units=self.units[keep], observed=self.observed[:, keep])
        if not why:
            return kept
        return replace(
            kept,
            notes=(*self.notes, f"Left out {counted(len(gone), 'unit')} {why}: {listing(gone)}."),
            left_out=(*self.left_out, LeftOut(len(gone), "unit", why)),
        )

    def ending_at(self, event: str, start_ms: float, stop_ms: float) -> Self:
        """Let the range end at each trial's own event, and leave out trials in which it does not follow.

        From then on `stop_ms` stands for that event in `stretch`, `recorded_over` and `counts`.
        """
        start, stated = ms_to_ticks([start_ms, stop_ms])
        delays = event_delays(self.session, self.align, event)
        chosen = self.keep_trials(delays[self.rows] != NEVER, f"with no value in {event}")
        chosen = chosen.keep_trials(delays[chosen.rows] > start, f"whose {event} comes before the range")
        first, last = np.quantile(delays[chosen.rows] / TICKS_PER_MS, [0, 1])
        when = " to ".join(dict.fromkeys(f"{each:.0f}" for each in (first, last)))
        note = f"Rates are taken up to each trial's {event}, {when} ms after {self.align}."
        return replace(chosen, ending=Ending(event, int(stated), delays), notes=(*chosen.notes, note))

    def ends_at_event(self, stop: int) -> bool:
        """Whether this stop, in ticks after the aligning event, stands for each trial's own event."""
        return self.ending is not None and bool(stop == self.ending.stated)

    def stretch(self, start_ms: float, stop_ms: float) -> tuple[np.ndarray, np.ndarray]:
        """[trial], twice: the ticks at which a range starts and stops."""
        start, stop = ms_to_ticks([start_ms, stop_ms])
        stops = self.ending.delays[self.rows] if self.ending and self.ends_at_event(stop) else stop
        return self.anchors + start, self.anchors + stops

    def recorded_over(self, start_ms: float, stop_ms: float) -> Self:
        """Mark which units were recorded throughout a range on which trials.

        Parameters
        ----------
        start_ms, stop_ms : float
            The range, after the aligning event.

        Returns
        -------
        Selection
            With `observed` updated, and without the trials and units that have no recorded part.
        """
        if self.session.activity is None:
            raise InputError(
                f"{self.session.name} has LFP but no spikes. Open the LFP page, or decode with "
                "features set to fourier or bands."
            )
        starts, stops = self.stretch(start_ms, stop_ms)
        observed = self.observed & self.session.was_observed(self.rows, self.units, starts, stops)
        span = f"from {start_ms:g} to {stop_ms:g} ms after {self.align}"
        if self.ending is not None:
            span = f"from {start_ms:g} ms after {self.align} to {self.ending.event}"
        if not observed.any():
            activity, hint = self.session.activity, ""
            if isinstance(activity, BinnedCounts):
                first, last = activity.edges[[0, -1]] / TICKS_PER_MS
                hint = f" The counts cover {first:g} to {last:g} ms after onset."
            raise InputError(f"No trial was recorded {span}.{hint} Narrow start_ms and stop_ms.")
        marked = replace(self, observed=observed)
        marked = marked.keep_trials(observed.any(axis=1), f"not recorded throughout {span}")
        uneven = uneven_loss_notes(~observed.any(axis=1), self.codes, self.classes)
        marked = replace(marked, notes=(*marked.notes, *uneven))
        return marked.keep_units(observed.any(axis=0), f"never recorded throughout {span}")

    def complete(self) -> Self:
        """Drop units or trials until every unit was recorded on every trial, as a decoder needs.

        Units are taken in order of how many trials they have, as many as make trials × units largest.
        """
        if self.observed.all():
            return self
        order = np.argsort(-self.observed.sum(axis=0), kind="stable")
        shared = np.logical_and.accumulate(self.observed[:, order], axis=1)
        best = int(np.argmax(shared.sum(axis=0) * np.arange(1, len(order) + 1)))
        trials = shared[:, best]
        kept = self.keep_units(np.all(self.observed[trials], 0), "recorded on only some of the trials")
        return kept.keep_trials(trials, "on which some units were not recorded")

    def cumulative(self, edges: np.ndarray) -> np.ndarray:
        """int32 [trial, unit, edge]: spikes from the first of the sorted edges (ticks) up to each."""
        assert self.session.activity is not None
        assert not self.ends_at_event(edges[-1]), "only `counts` follows a range that ends at an event"
        self._check_size(len(edges))
        return self.session.activity.cumulative(self.rows, self.anchors, self.units, edges)

    def counts(self, windows: Windows) -> np.ndarray:
        """Count the spikes in each window.

        Parameters
        ----------
        windows : Windows
            After the aligning event. They may overlap.

        Returns
        -------
        float32 array [trial, unit, window]
            Meaningful only where `observed` is true. A window that ends at an event gets each trial's rate
            times the window's stated length, so that dividing by that length gives the rate.
        """
        self._check_size(len(windows))
        if self.ends_at_event(windows.stops[-1]):
            assert len(windows) == 1, "a range that ends at an event is one window"
            starts, stops = self.stretch(windows.start_ms[0], windows.stop_ms[0])
            scale = (windows.stops - windows.starts) / (stops - starts)
            own = counts_until(self.session, self.rows, self.units, starts, stops)
            return np.asarray(own * scale[:, None], np.float32)[..., None]
        edges, first, last = windows.as_edges()
        if self.session.activity is not None and np.array_equal(windows.starts[1:], windows.stops[:-1]):
            return self.session.activity.bins(self.rows, self.anchors, self.units, edges)
        cumulative = self.cumulative(edges)
        counts = np.empty((*self.observed.shape, len(windows)), np.float32)
        return np.subtract(cumulative[..., _as_slice(last)], cumulative[..., _as_slice(first)], out=counts)

    def _check_size(self, bins: int) -> None:
        settings.CELLS.check(
            self.observed.size * bins, "Trials × units × bins", "Use longer bins or fewer units"
        )

    def facts(self) -> dict[str, Any]:
        """What a card's caption and a methods paragraph say of the data."""
        return {
            "trials": len(self.rows),
            "units": len(self.units),
            "classes": list(self.classes),
            "all_classes": all_classes(self.session, self.label, self.classes),
            "trials_per_class": np.bincount(self.codes, minlength=len(self.classes)).tolist(),
            "events_ms": typical_events_ms(self.session, self.align, self.rows),
            "derived": rules_behind(self.session, self.label),
            "left_out": [[each.size, each.noun, each.why] for each in self.left_out],
            "matched_windows": self.ending is not None and self.ending.is_matched,
        }


def _as_slice(index: np.ndarray) -> slice | np.ndarray:
    """Evenly spaced indices as a slice, which NumPy reads without a copy."""
    steps = np.unique(np.diff(index))
    return slice(index[0], index[-1] + 1, steps[0]) if len(steps) == 1 and steps[0] > 0 else index


def select(
    session: Session,
    *,
    align: str = "onset",
    label: str | None = None,
    classes: Sequence[Value] | None = None,
    split: Split | None = None,
    where: Filter | None = None,
    units: Sequence[Value] | Filter | None = None,
) -> Selection:
    """Choose trials and units by the values in their tables.

    It does not check what was recorded when; `Selection.recorded_over` does.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero. Trials that lack it are left out.
    label : str, optional
        The trials column that gives the classes. Trials that lack it are left out.
    classes : sequence, optional
        The label's values to keep.
    split : "median", "quartiles" or float, optional
        Makes two classes of a numeric label.
    where : dict, optional
        For each trials column, the values to keep, or comparisons (see `matching_rows`).
    units : sequence or dict, optional
        Unit ids, or such conditions on the units table.

    Returns
    -------
    Selection
        Its notes say what was left out.
    """
    rows = np.flatnonzero(matching_rows(session.trials, where or {}, "where"))
    if not len(rows):
        raise InputError("where: no trial passes this filter. Loosen it.")
    unit_rows = chosen_units(session.units, units)
    observed = np.ones((len(rows), len(unit_rows)), bool)
    codes = np.zeros(len(rows), np.int64)
    chosen = Selection(
        session, align, label, rows, unit_rows, ("all trials",), codes, observed, session.notes
    )
    chosen = chosen.keep_trials(np.isfinite(session.event_seconds(align)[rows]), f"with no value in {align}")
    if label is None:
        return chosen
    values, value_codes = session.coded(find_column(session.trials, label, "label"))
    chosen = chosen.keep_trials(value_codes[chosen.rows] >= 0, f"with no value in {label}")
    if classes is not None:
        column = chosen.column(label, "label")
        chosen = chosen.keep_trials(column.isin(find_values(column, classes, "classes")).to_numpy(bool))
    if split is None:
        present, codes = np.unique(value_codes[chosen.rows], return_inverse=True)
        return replace(chosen, classes=tuple(values[code] for code in present.tolist()), codes=codes)
    names, codes = make_classes(chosen.column(label, "label"), split)
    chosen = replace(chosen, classes=tuple(names), codes=codes)
    if empty := [name for code, name in enumerate(names) if code not in codes]:
        raise InputError(f"split: no trial has {label} {empty[0]}. Split at another value.")
    return chosen.keep_trials(codes >= 0, f"between the outer quartiles of {label}")
