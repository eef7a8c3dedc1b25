"""Gathering each unit's rate on each trial, against a numeric stimulus, from a session or a study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.folds import label_nulls
from ...core.sessions import SessionLog, chosen_sources, key_text
from ...core.trials import describe_trials, select_trials
from ...core.unit_pool import from_usable_sessions, missing_unit_notes, unit_name
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...features.decodable import rounded_apart, with_matched_windows
from ...features.filters import Value, is_numeric
from ...features.labels import is_continuous
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.nulls import Nulls
from ...text import as_text, choose_from, counted, listing
from ...wording.columns import noun
from .fields import StimulusRequest
from .gaussian import FEWEST_STIMULI
from .responses import Responses, SessionRates
from .stimuli import Scale, stimulus_codes

_MOST_GROUPS = 12


class _Trials(NamedTuple):
    """The trials of one session that have a usable stimulus."""

    selection: Selection
    values: np.ndarray  # [trial], of the label
    rates_hz: np.ndarray  # [trial, unit], NaN where not observed


def gather_responses(
    request: StimulusRequest, context: Context, by: Sequence[Value] | None, second_label: str | None = None
) -> Responses:
    """Count each unit's spikes in the Request's range, in every chosen session.

    Parameters
    ----------
    request : StimulusRequest
        A resolved Request.
    context : Context
        Holds the session or study.
    by : sequence of str, or None
        The session keys and units columns that group the units.
    second_label : str, optional
        A second numeric label to keep for each trial, for response areas.

    Returns
    -------
    Responses
        The units of all sessions side by side, on one list of stimuli.
    """
    log = SessionLog(context.study)
    found = from_usable_sessions(request, context, chosen_sources(request, context), log, _usable_trials)
    all_values = np.concatenate([trials.values for _, trials in found])
    scale = Scale.of(all_values, request.axis, request.period)
    stimuli, codes = _stimuli(request, all_values, scale)
    sessions, first_trial, first_unit = [], 0, 0
    for source, (selection, values, rates_hz) in found:
        own_codes = codes[first_trial : first_trial + len(values)]
        nulls = _nulls(request, selection, own_codes)
        log.remark(
            source, [*selection.notes, *_design_notes(selection, scale.positions(values), own_codes, nulls)]
        )
        rows = slice(first_unit, first_unit + len(selection.units))
        levels = _levels(selection, second_label)
        sessions.append(SessionRates(rates_hz, own_codes, levels, rows, nulls, key_text(source, "subject")))
        first_trial, first_unit = first_trial + len(values), rows.stop
    units = _units_table([(source, trials.selection) for source, trials in found], by, context)
    selections = {source.short_name: trials.selection for source, trials in found}
    notes = [f"{listing(names, 4)}: {mend}" for mend, names in rounded_apart(selections).items()]
    notes += [*missing_unit_notes(request, context, [*units["name"], *units["unit"]]), *log.notes()]
    facts = _selection_facts(list(selections.values()))
    return Responses(request, units, stimuli, scale, sessions, notes, log.table(), facts)


def describe_responses(request: StimulusRequest, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the trials, and the stimulus axis."""
    scale = "an octave axis" if request.axis == "octave" else "a linear axis"
    if request.period:
        scale = f"a circle of period {request.period:g}"
    return f"{describe_trials(request, facts)} Rates were set against {noun(request.label)} on {scale}."


def _usable_trials(request: StimulusRequest, session: Session) -> _Trials:
    selection, label = select_trials(request, session), request.label
    column = selection.column(str(label), "label")
    if not is_numeric(column):
        raise InputError(f"label: '{label}' is not a number here. Choose a numeric label.")
    values = column.to_numpy(np.float64)
    usable, why = np.isfinite(values), f"whose {label} is not finite"
    if request.axis == "octave":
        usable, why = usable & (values > 0), f"whose {label} has no place on an octave axis"
    selection, window = selection.keep_trials(usable, why), Windows.single(*request.range_ms)
    selection = with_matched_windows(selection, is_continuous(column))
    selection = selection.keep_units(np.any(selection.observed, 0), "not recorded on the trials left")
    rates_hz = np.where(selection.observed, selection.counts(window)[..., 0] / window.length_s, np.nan)
    return _Trials(selection, values[usable], rates_hz)


def _selection_facts(selections: Sequence[Selection]) -> dict[str, Any]:
    """What `describe_trials` says of derived labels, exclusions and windows, over all the sessions."""
    facts, sizes = [selection.facts() for selection in selections], Counter[tuple[str, str]]()
    for selection in selections:
        for left_out in selection.left_out:
            sizes[left_out.noun, left_out.why] += left_out.size
    return {
        "derived": facts[0]["derived"],
        "left_out": [[size, *reason] for reason, size in sizes.items()],
        "matched_windows": any(own["matched_windows"] for own in facts),
    }


def _nulls(request: StimulusRequest, selection: Selection, codes: np.ndarray) -> Nulls:
    if request.permutations and np.bincount(codes).max() == 1:
        return Nulls({}, 0, obstacle="no stimulus is repeated")
    # Numbered by first appearance, so that the permutations do not depend on the stimuli's names.
    return label_nulls(selection, request.permutations, request.seed, codes=pd.factorize(codes)[0])


def _design_notes(selection: Selection, positions: np.ndarray, codes: np.ndarray, nulls: Nulls) -> list[str]:
    """Notes on a stimulus that was cut into bins, or whose order allows no test."""
    stimuli, notes = len(np.unique(codes)), []
    if stimuli < len(np.unique(positions)):
        notes.append(f"{selection.label} has too many values for a curve, so it is cut into {stimuli} bins.")
    if nulls.obstacle:
        notes.append(
            f"No unit counts as tuned: {nulls.obstacle}. With permutations set to 0, R² alone decides."
        )
    return notes


def _stimuli(request: StimulusRequest, values: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    stimuli, codes = stimulus_codes(values, scale)
    if len(stimuli) < FEWEST_STIMULI:
        place = f"on a circle of period {scale.period:g}" if scale.period else "here"
        raise InputError(
            f"label: {request.label} has {counted(len(stimuli), 'value')} {place} "
            f"({listing(stimuli.tolist())}), and a tuning curve needs at least {FEWEST_STIMULI}. "
            "Choose another label, or keep more trials."
        )
    if request.axis == "octave" and request.trained is not None and request.trained <= 0:
        raise InputError("trained: an octave axis holds only values above 0. Change it, or the axis.")
    return stimuli, codes


def _units_table(
    found: list[tuple[Source, Selection]], by: Sequence[Value] | None, context: Context
) -> pd.DataFrame:
    columns = (column for _, selection in found for column in selection.session.units.columns)
    known = list(dict.fromkeys([*context.study.session_keys, *columns]))
    keys = [as_text(key) for key in by or () if key != "none"]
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
            f"by: {listing(keys)} makes {groups:,} groups, more than {_MOST_GROUPS}. Group by fewer keys."
        )
    return units


def _key_texts(source: Source, units: pd.DataFrame, key: str) -> list[str]:
    """Each unit's value of a units column or session key, as part of its group's name."""
    values = units[key].tolist() if key in units else [source.meta.get(key)] * len(units)
    return [_key_text(key, value) for value in values]


def _key_text(key: str, value: Any) -> str:
    """A number or truth value gets its key in front, as in "day 2"."""
    if pd.isna(value):
        return f"no {key}"
    return f"{key} {as_text(value)}" if isinstance(value, Real) else as_text(value)


def _levels(selection: Selection, label: str | None) -> np.ndarray:
    """[trial]: the second label's values, or NaN if this session lacks it."""
    trials = selection.trials
    if label is None or label not in trials or not is_numeric(trials[label]):
        return np.full(len(trials), np.nan)
    return np.asarray(trials[label].to_numpy(np.float64, na_value=np.nan))
