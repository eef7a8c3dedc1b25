"""The fields of analyses of a numeric stimulus, and gathering their trials from a session or a study."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import Values, param
from ...core.sessions import SessionLog, StudyRequest, varying_keys
from ...core.trials import TrialRequest, saved_view
from ...core.unit_pool import unit_name
from ...data.session import Session, find_column
from ...data.study import Source
from ...errors import InputError
from ...features.defaults import default_label
from ...features.epochs import response_stop_ms
from ...features.filters import is_numeric
from ...features.selection import Selection
from ...features.windows import Windows
from ...text import as_text, choose_from, counted, listing
from .gaussian import FEWEST_STIMULI
from .responses import Recorded, Responses
from .stimuli import Axis, default_axis, stimulus_codes

MOST_LEVELS = 50  # of a second label
_MOST_GROUPS = 12


def _group_keys(request: Any, context: Context) -> list[str]:
    return [*options.session_keys(request, context), *options.unit_columns(request, context), "none"]


def _default_stimulus(session: Session, analysis: str) -> str | None:
    """The saved label, the likeliest stimulus or any number: the first with enough values for a curve."""
    trials = session.trials
    usable = [
        name
        for name in session.labels
        if is_numeric(trials[name]) and trials[name].nunique() >= FEWEST_STIMULI
    ]
    preferred = saved_view(session.meta, analysis).get("label"), default_label(session, numeric=True)
    return next((name for name in (*preferred, *usable) if name in usable), None)


def second_labels(session: Session, label: str | None) -> list[str]:
    """Numeric labels that were varied along with the stimulus; those with the most values first."""
    trials = session.trials
    sizes = {name: trials[name].nunique() for name in session.labels if is_numeric(trials[name])}
    usable = [name for name, size in sizes.items() if name != label and 1 < size <= MOST_LEVELS]
    return sorted(usable, key=lambda name: -sizes[name])


class ResponseRequest(StudyRequest, TrialRequest):
    scope: ClassVar[Any] = "any"
    label_use = "numeric"

    label: str | None = param(
        None,
        "Stimulus",
        "The numeric trials column that rates are set against.",
        options=options.numeric_labels,
        resets=("classes", "axis", "trained", "second_label", "stimulus", "step"),
        place="bar",
    )
    by: Values | None = param(
        None,
        "Split by",
        'The session keys and units columns that groups are made by; "none" for one group.',
        options=_group_keys,
    )
    axis: Axis | None = param(
        None,
        "Axis",
        "Widths, steps and thresholds are in the label's unit (linear) or in octaves. "
        "Octaves are the default for a frequency with log-spaced values.",
        resets=("step",),
    )
    trained: float | None = param(
        None,
        "Trained stimulus",
        "Marked in the figures, in the label's unit. By default the session key trained_<label>.",
        empty="none",
    )

    def resolve(self, context: Context) -> Self:
        request = self.from_first_suitable(context, self._with_defaults)
        sources = request.sources(context)
        marks = {source.meta.get(f"trained_{request.label}") for source in sources} - {None}
        trained = marks.pop() if len(marks) == 1 else None
        return request.filled(
            by=varying_keys(sources, self.usual_split) or ["none"],
            trained=trained if isinstance(trained, Real) else None,
        )

    def _with_defaults(self, context: Context) -> Self:
        """Settled from one session, so that every session gets the same."""
        session = context.session
        request = self.filled(label=self.label or _default_stimulus(session, self.analysis))
        request = TrialRequest.resolve(request, context).replace(split=None)
        own_view = session.meta.get("view", {}).get(self.analysis, {})
        if (
            self.start_ms is None
            and "start_ms" not in own_view
            and request.range_ms[0] < 0 < request.range_ms[1]
        ):
            # Time before the stimulus, or after the response, would dilute it.
            stop_ms = self.stop_ms or saved_view(session.meta, self.analysis).get("stop_ms")
            if stop_ms != request.stop_ms:
                stop_ms = response_stop_ms(session, request.align, *request.range_ms)
            request = request.replace(start_ms=0, stop_ms=stop_ms)
        trials = session.trials
        label = find_column(trials, str(request.label), "label")
        values = np.unique(trials[label].dropna().to_numpy(np.float64))
        return request.replace(label=label).filled(axis=default_axis(label, values))

    @property
    def axis_unit(self) -> str:
        """The unit of widths, steps and thresholds."""
        return "octaves" if self.axis == "octave" else str(self.label)

    def gather(self, context: Context, second_label: str | None = None) -> tuple[Responses, SessionLog]:
        log, found = SessionLog(context.study), []
        for source, session in log.readable(self.sources(context)):
            try:
                found.append((source, *self._trials(self.select(session))))
            except InputError as error:
                if len(context.study.sources) == 1:
                    raise
                log.leave_out(source, error)
        if not found:
            raise log.nothing_left()
        values = np.concatenate([each[2] for each in found])
        stimuli, codes = self._stimuli(values)
        sessions, first_trial, first_unit = [], 0, 0
        for source, selection, own, rates_hz in found:
            own_codes = codes[first_trial : first_trial + len(own)]
            log.remark(source, [*selection.notes, *self._design_notes(selection, own_codes)])
            units = slice(first_unit, first_unit + len(selection.units))
            sessions.append(Recorded(rates_hz, own_codes, _levels(selection, second_label), units))
            first_trial, first_unit = first_trial + len(own), units.stop
        return Responses(self._units([each[:2] for each in found], context), stimuli, sessions), log

    def _trials(self, selection: Selection) -> tuple[Selection, np.ndarray, np.ndarray]:
        """The trials with a usable stimulus, their stimuli, and rates [trial, unit]."""
        column = selection.column(str(self.label), "label")
        if not is_numeric(column):
            raise InputError(f"label: '{self.label}' is not a number here. Choose a numeric label.")
        values = column.to_numpy(np.float64)
        usable, why = np.isfinite(values), f"whose {self.label} is not finite"
        if self.axis == "octave":
            usable, why = usable & (values > 0), f"whose {self.label} has no place on an octave axis"
        selection, window = selection.keep_trials(usable, why), Windows.single(*self.range_ms)
        selection = selection.keep_units(np.any(selection.observed, 0), "not recorded on the trials left")
        rates_hz = np.where(selection.observed, selection.counts(window)[..., 0] / window.length_s, np.nan)
        return selection, values[usable], rates_hz

    def _design_notes(self, selection: Selection, codes: np.ndarray) -> list[str]:
        stimuli, runs, notes = len(np.unique(codes)), 1 + np.count_nonzero(np.diff(codes)), []
        if stimuli < len(selection.classes):
            notes.append(f"{self.label} has too many values for a curve, so it is cut into {stimuli} bins.")
        if selection.session.ordered and runs <= min(2 * stimuli, len(codes) / 3):
            notes.append(f"{self.label} comes in long blocks, so a drift in rate can pass for tuning.")
        return notes

    def _stimuli(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stimuli, codes = stimulus_codes(values, self.axis)
        if len(stimuli) < FEWEST_STIMULI:
            raise InputError(
                f"label: {self.label} has {counted(len(stimuli), 'value')} here "
                f"({listing(stimuli.tolist())}), and a tuning curve needs at least {FEWEST_STIMULI}. "
                "Choose another label, or keep more trials."
            )
        if self.axis == "octave" and self.trained is not None and self.trained <= 0:
            raise InputError("trained: an octave axis holds only values above 0. Change it, or the axis.")
        return stimuli, codes

    def _units(self, found: list[tuple[Source, Selection]], context: Context) -> pd.DataFrame:
        columns = (column for _, selection in found for column in selection.session.units.columns)
        known = list(dict.fromkeys([*context.study.session_keys, *columns]))
        keys = [as_text(key) for key in self.by or () if key != "none"]
        if unknown := [key for key in keys if key not in known]:
            raise InputError(
                f"by: '{unknown[0]}' is no session key or units column. {choose_from(unknown[0], known)}"
            )
        tables = []
        for source, selection in found:
            own = selection.session.units.iloc[selection.units]
            parts = [_key_texts(source, own, key) for key in keys]
            table = {
                "unit": own["unit"].array,
                "session": source.short_name,
                "group": [", ".join(texts) for texts in zip(*parts, strict=True)] if keys else "all",
                "name": [unit_name(source, unit, context) for unit in own["unit"].tolist()],
            }
            tables.append(pd.DataFrame(table))
        units = pd.concat(tables, ignore_index=True)
        if units["unit"].dtype == object:  # some sessions number their units, and others name them
            units["unit"] = units["unit"].map(as_text)
        if (groups := units["group"].nunique()) > _MOST_GROUPS:
            raise InputError(
                f"by: {listing(keys)} makes {groups:,} groups, more than {_MOST_GROUPS}. Split by fewer keys."
            )
        return units

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        scale = "an octave" if self.axis == "octave" else "a linear"
        return f"{super().methods_text(facts)} Rates were set against {self.label} on {scale} axis."


def _key_texts(source: Source, units: pd.DataFrame, key: str) -> list[str]:
    """Each unit's value of a key. A bare number or truth value would not say what it is of."""
    values = units[key].tolist() if key in units else [source.meta.get(key)] * len(units)
    return [
        f"no {key}" if pd.isna(value) else f"{key} " * isinstance(value, Real) + as_text(value)
        for value in values
    ]


def _levels(selection: Selection, label: str | None) -> np.ndarray:
    trials = selection.trials
    if label is None or label not in trials or not is_numeric(trials[label]):
        return np.full(len(trials), np.nan)
    return np.asarray(trials[label].to_numpy(np.float64, na_value=np.nan))
