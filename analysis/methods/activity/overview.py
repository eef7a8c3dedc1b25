"""What a study or session holds, and all that was left out or assumed in reading it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.trials import Derive, derive_param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...data.session import Session
from ...data.study import Source, Study
from ...data.summary import session_notes, session_row, silences_table, units_table
from ...data.totals import TrialTotals, trial_totals
from ...errors import InputError
from ...features.filters import distinct, is_numeric
from ...features.labels import is_continuous
from ...stats.finding import Finding, described
from ...text import as_text, counted, joined, listing
from ...work import advance, stage
from ..studies.inclusion import Inclusion

_MOST_CLASSES = 50
# The heatmap of rates over the session pools trials until the median unit has this many spikes a column.
_SPIKES_PER_STRETCH = 20
_STRETCHES = (12, 300)  # the fewest and the most columns


@register
class Overview(Request):
    """The sessions, units, trials and labels in the data, and everything left out or assumed."""

    analysis = "overview"
    scope = "any"

    derive: Derive | None = derive_param()

    def compute(self, context: Context) -> Result[Any]:
        return _overview(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        totals = joined(counted(count, noun) for noun, count in facts["totals"].items() if count)
        return f"The recordings held {totals}. A unit's rate is its mean over all its recorded trials."


def _overview(request: Overview, context: Context) -> Result[Overview]:
    sources, gathered = context.study.sources, _Gathered(context.study)
    with stage("Reading sessions"):
        for index, source in enumerate(sources):
            try:
                gathered.add(source, source.load())
            except InputError as error:
                if len(sources) == 1:
                    raise
                gathered.add_unreadable(source, error)
            advance((index + 1) / len(sources))
            if index % (1 + len(sources) // 25) == 0:
                context.publish(partial(gathered.result, request))
    return gathered.result(request)


@dataclass
class _Gathered:
    """What is known of the sessions read so far."""

    study: Study
    rows: list[dict[str, Any]] = field(default_factory=list)
    labels: dict[str, list[pd.Series]] = field(default_factory=lambda: defaultdict(list))
    events: Counter[str] = field(default_factory=Counter)
    blanks: Counter[str] = field(default_factory=Counter)
    units: dict[str, pd.DataFrame] = field(default_factory=dict)
    silences: dict[str, pd.DataFrame] = field(default_factory=dict)
    sessions_by_note: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    unreadable: dict[str, str] = field(default_factory=dict)
    credits: Counter[str] = field(default_factory=Counter)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def has_passive(self) -> bool:
        return any(source.meta.get("context") == "passive" for source in self.study.sources)

    def add(self, source: Source, session: Session) -> None:
        name = source.short_name
        keys = {key: source.meta.get(key) for key in ("subject", "date", "context")}
        self.rows.append({"session": name, **_as_texts(keys), **session_row(session)})
        if self.has_passive or session.role("response"):
            reasons = "; ".join(Inclusion().reasons(session))
            self.rows[-1]["houck_preset"] = f"excluded: {reasons}" if reasons else "admitted"
        for column in (*session.events, *session.labels):
            self.blanks[column] += int(session.trials[column].array.isna().sum())
        self.events.update(session.events)
        if "credit" in session.meta:
            self.credits[str(session.meta["credit"])] += 1
        for label in session.labels:
            self.labels[label].append(session.trials[label])
        totals = None if session.activity is None else trial_totals(session)
        for note in session_notes(session, totals):
            self.sessions_by_note[note].append(name)
        if totals is not None:
            self.units[name] = units_table(session, totals)
            if session.silences:
                self.silences[name] = silences_table(session, totals)
            if len(self.study.sources) == 1:
                self.arrays = _rates_over_trials(totals)

    def add_unreadable(self, source: Source, error: InputError) -> None:
        self.unreadable[source.short_name] = str(error)
        self.rows.append({"session": source.short_name, "holds": "cannot be read"})

    def result(self, request: Overview) -> Result[Overview]:
        single = len(self.study.sources) == 1
        fullest = max(self.rows, key=len)
        sessions = pd.DataFrame(self.rows, columns=list(fullest)).dropna(axis=1, how="all")
        sessions = sessions.astype(
            {name: "Int64" for name in ("units", "trials", "spikes") if name in sessions}
        )
        pooled = {label: _pooled(columns) for label, columns in self.labels.items()}
        classes = {label: found for label, column in pooled.items() if (found := _class_counts(column))}
        tables = {"sessions": sessions, "labels": _labels_table(pooled, classes)}
        for name, by_session in (("units", self.units), ("silences", self.silences)):
            if by_session:
                tables[name] = next(iter(by_session.values())) if single else _stacked(by_session)
        if "units" in tables and len(kinds := _unit_kinds(tables["units"])):
            tables["unit_kinds"] = kinds
        notes = [
            *self.study.notes,
            *(f"Left out {name}: {why}" for name, why in self.unreadable.items()),
        ]
        notes += [
            note if single else f"{listing(names, 3)}: {note}"
            for note, names in self.sessions_by_note.items()
        ]
        notes += [
            f"{name} has no value in {counted(count, 'trial')}, which analyses of it leave out."
            for name, count in self.blanks.items()
            if count
        ]
        facts = {
            "session_count": len(self.study.sources),
            "totals": {
                "session": len(self.rows) - len(self.unreadable),
                **{noun: sum(int(row.get(f"{noun}s", 0)) for row in self.rows) for noun in ("unit", "trial")},
            },
            "unreadable": list(self.unreadable),
            "description": self.study.description,
            "credits": list(self.credits),
            "events": list(self.events),
            "class_counts": {label: list(map(list, found.items())) for label, found in classes.items()},
        }
        return Result(request, tables, notes, facts, self.arrays, {"contents": _contents(sessions, facts)})


def _contents(sessions: pd.DataFrame, facts: Mapping[str, Any]) -> Finding:
    if "units" not in sessions:
        return described("No session can be read")
    amounts = " and ".join(counted(int(sessions[f"{noun}s"].sum()), noun) for noun in ("unit", "trial"))
    if facts["session_count"] > 1:
        broken = f"; {len(facts['unreadable']):,} cannot be read" if facts["unreadable"] else ""
        return described(f"{counted(facts['session_count'], 'session')} with {amounts}{broken}")
    only = sessions.iloc[0]
    seconds = only["last_event_s"] - only["first_event_s"]
    length = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
    span = f" over {length}" if only["clock"] == "continuous" else ", each on its own clock"
    return described(
        (amounts if only["units"] else f"LFP alone, on {counted(int(only['trials']), 'trial')}") + span
    )


def _as_texts(values: dict[str, Any]) -> dict[str, str | None]:
    return {key: None if value is None else as_text(value) for key, value in values.items()}


def _pooled(columns: list[pd.Series]) -> pd.Series:
    column = pd.concat(columns, ignore_index=True)
    # A label can be numeric in one session and text in another.
    return column.map(as_text, na_action="ignore") if column.dtype == object else column


def _stacked(by_session: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """All sessions' rows, without the columns whose type differs between sessions."""
    table = pd.concat(by_session.values(), ignore_index=True).drop(columns="session", errors="ignore")
    table.insert(0, "session", np.repeat(list(by_session), [len(part) for part in by_session.values()]))
    table["unit"] = table["unit"].astype("str")
    return table.loc[:, table.dtypes != "object"]


def _class_counts(column: pd.Series) -> dict[Any, int]:
    if is_continuous(column) or column.nunique() > _MOST_CLASSES:
        return {}
    counts = column.value_counts().to_dict()
    return {value: counts[value] for value in distinct(column)}


def _labels_table(pooled: dict[str, pd.Series], classes: dict[str, dict[Any, int]]) -> pd.DataFrame:
    rows = []
    for label, column in pooled.items():
        if label in classes:
            values = listing((f"{as_text(value)} ({count:,})" for value, count in classes[label].items()), 6)
        elif is_numeric(column) and column.count():
            values = f"{column.min():g} to {column.max():g}, median {column.median():g}"
        else:
            values = listing(distinct(column), 4)
        nouns = ("class", "classes") if label in classes else ("value", "values")
        rows.append((label, counted(column.nunique(), *nouns), values, int(column.isna().sum())))
    return pd.DataFrame(rows, columns=["label", "has", "values (trials)", "missing"])


def _unit_kinds(units: pd.DataFrame) -> pd.DataFrame:
    """How many units have each value of the text columns that they can be filtered by, such as area."""
    rows = []
    for name, column in units.select_dtypes("str").drop(columns=["unit", "session"], errors="ignore").items():
        if 0 < len(sizes := column.value_counts()) <= _MOST_CLASSES:
            rows.append(
                (name, listing((f"{value} ({size:,})" for value, size in sizes.items()), _MOST_CLASSES))
            )
    return pd.DataFrame(rows, columns=["column", "values (units)"])


def _rates_over_trials(totals: TrialTotals) -> dict[str, np.ndarray]:
    """`rates_hz[unit, stretch]`, NaN where not observed, and each stretch's middle trial number."""
    stretches = np.clip(np.median(totals.counts.sum(axis=0)) // _SPIKES_PER_STRETCH, *_STRETCHES)
    firsts = np.arange(0, len(totals.rows), -(-len(totals.rows) // int(stretches)))
    counts, seconds = (np.add.reduceat(values, firsts) for values in (totals.counts, totals.seconds))
    numbers = np.add.reduceat(totals.rows + 1, firsts) / np.diff(np.r_[firsts, len(totals.rows)])
    rates_hz = counts / np.where(seconds > 0, seconds, np.nan)
    return {"rates_hz": rates_hz.T.astype(np.float32), "trial_numbers": numbers}
