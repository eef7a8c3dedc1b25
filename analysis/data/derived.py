"""Labels made from other trials columns, by a few fixed rules. No expression is ever evaluated."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text import as_text, choose_from, joined, listing
from .session import Session, find_column, value_key
from .study import Source, Study
from .table import header_key

Rule = Mapping[str, Any]
Rules = Mapping[str, Rule]  # by the new column's name

EXAMPLES = {
    "previous": '{"previous": "choice"}, with an optional "lag" of 1 or more',
    "cross": '{"cross": ["side", "contrast"]}',
    "merge": '{"merge": "contrast", "into": {"low": [0, 0.25], "high": [0.5, 1]}}',
    "difference": '{"difference": ["contrast_right", "contrast_left"]}',
}
_SETTINGS = {"previous": {"lag"}, "merge": {"into", "keep_others"}}
_RESERVED = ("trial", "onset", "start_time", "stop_time")


def kind_of(rule: Rule) -> str:
    return next(kind for kind in EXAMPLES if kind in rule)


def columns_of(rule: Rule) -> list[str]:
    """The columns that a rule reads."""
    columns = rule[kind_of(rule)]
    return [columns] if isinstance(columns, str) else list(columns)


def checked_rules(rules: Mapping[str, Any]) -> dict[str, Any]:
    """The rules as plain JSON values. Raises `ValueError`, as a validator does, for one that is malformed."""
    plain: dict[str, Any] = json.loads(json.dumps(rules, default=_as_json))
    for name, rule in plain.items():
        if not name.strip() or header_key(name) in map(header_key, _RESERVED):
            raise ValueError(f"'{name}' cannot name a derived label")
        kinds = [kind for kind in EXAMPLES if kind in rule] if isinstance(rule, dict) else []
        if len(kinds) != 1:
            raise ValueError(f"'{name}' needs exactly one rule of {joined(EXAMPLES)}")
        if not _is_well_formed(kinds[0], rule):
            raise ValueError(f"write '{name}' like {EXAMPLES[kinds[0]]}")
    try:
        _in_order_of_need(plain)
    except CycleError as error:
        raise ValueError(f"'{error.args[1][0]}' is derived from itself; give it a new name") from None
    return plain


def _as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _is_well_formed(kind: str, rule: Rule) -> bool:
    given = rule[kind]
    if rule.keys() - {kind} - _SETTINGS.get(kind, set()):
        return False
    if kind == "previous":
        return isinstance(given, str) and type(rule.get("lag", 1)) is int and 1 <= rule.get("lag", 1) < 2**31
    if kind == "merge":
        into = rule.get("into")
        if not (isinstance(given, str) and isinstance(into, dict) and into):
            return False
        return isinstance(rule.get("keep_others", False), bool) and all(
            name.strip() and _is_list_of(values, (str, int, float)) for name, values in into.items()
        )
    return _is_list_of(given, (str,)) and (len(given) == 2 or (kind == "cross" and len(given) > 2))


def _is_list_of(values: object, types: tuple[type, ...]) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, types) for value in values)


def _in_order_of_need(rules: Rules) -> list[str]:
    """The names, each after those that its rule reads."""
    names = {header_key(name): name for name in rules}
    needs = {
        name: [names[key] for key in map(header_key, columns_of(rule)) if key in names]
        for name, rule in rules.items()
    }
    return list(TopologicalSorter(needs).static_order())


def derive(session: Session, rules: Rules) -> Session:
    """Add labels to a session's trials.

    Parameters
    ----------
    session : Session
        All its trials are used, so that a previous trial is one before any filter.
    rules : dict
        One rule for each new column's name. A rule may read other derived columns, and it replaces an
        earlier rule of the same name.

    Returns
    -------
    Session
        Its `derived` holds the rules of all its derived labels.
    """
    if all(session.derived.get(name) == rule for name, rule in rules.items()):
        return session
    try:
        every = checked_rules({**session.derived, **rules})
    except ValueError as error:
        raise InputError(f"derive: {error}.") from None
    session = replace(session, trials=session.trials.drop(columns=list(session.derived)), derived={})
    for name in _in_order_of_need(every):
        if header_key(name) in map(header_key, session.trials.columns):
            raise InputError(f"derive: there is already a column '{name}'. Give the new label another name.")
        column = _MAKERS[kind_of(every[name])](session, name, every[name])
        session = replace(
            session,
            trials=pd.concat([session.trials, column.rename(name)], axis=1),
            derived={**session.derived, name: every[name]},
            misnamed_events={**session.misnamed_events, name: False},  # even if it ends in _time
        )
    return session


def rules_behind(session: Session, label: str | None) -> dict[str, Rule]:
    """The rules that a label is made by, its own last; none for a column of the trials table."""
    name = None if label is None else find_column(session.trials, label, "label")
    if name is None or name not in session.derived:
        return {}
    rule = session.derived[name]
    earlier = (rules_behind(session, column).items() for column in columns_of(rule))
    return {**dict(chain.from_iterable(earlier)), name: rule}


def with_stated_labels(session: Session) -> Session:
    """With the labels under `[derive]` in session.toml.

    A study states them once, so a rule that this session cannot follow gives a note and no error.
    """
    try:
        rules = checked_rules(dict(session.meta.get("derive", {})))
    except (ValueError, TypeError) as error:
        raise InputError(f"{session.name}/session.toml, under [derive]: {error}.") from None
    for name in _in_order_of_need(rules):
        try:
            session = derive(session, {name: rules[name]})
        except InputError as error:
            note = f"The label {name} of session.toml is not made: {str(error).removeprefix('derive: ')}"
            session = replace(session, notes=(*session.notes, note))
    return session


def with_derived(data: Source | Study, rules: Rules | None) -> Source | Study:
    """The session or study, whose trials have these labels too when they are loaded."""
    if not rules:
        return data
    if isinstance(data, Study):
        return replace(data, sources=tuple(_derived_source(source, rules) for source in data.sources))
    return _derived_source(data, rules)


def _derived_source(source: Source, rules: Rules) -> Source:
    if isinstance(source.read, partial) and source.read.func is _read and source.read.args[1] == rules:
        return source  # as an analysis of a study hands it on to that of one session
    return replace(source, read=partial(_read, source, rules), stamp=partial(_stamp, source, rules))


def _read(source: Source, rules: Rules) -> Session:
    return derive(source.load(), rules)


def _stamp(source: Source, rules: Rules) -> str:
    return f"{source.stamp()}:{json.dumps(rules)}"


def _inputs(session: Session, rule: Rule) -> Iterator[pd.Series]:
    return (session.trials[find_column(session.trials, name, "derive")] for name in columns_of(rule))


def _previous(session: Session, name: str, rule: Rule) -> pd.Series:
    (column,) = _inputs(session, rule)
    if not session.ordered:
        raise InputError(
            f"derive: the order of the trials is unknown (ordered = false), so there is no previous "
            f"{column.name}. Use a session whose trials are in recorded order."
        )
    return (column.astype("boolean") if column.dtype.kind == "b" else column).shift(rule.get("lag", 1))


def _cross(session: Session, name: str, rule: Rule) -> pd.Series:
    parts = pd.concat(list(_inputs(session, rule)), axis=1, ignore_index=True).dropna()
    rows = list(parts.itertuples(index=False, name=None))
    names = {row: " & ".join(map(as_text, row)) for row in set(rows)}
    return pd.Series([names[row] for row in rows], parts.index, "str").reindex(session.trials.index)


def _merge(session: Session, name: str, rule: Rule) -> pd.Series:
    (column,) = _inputs(session, rule)
    class_of: dict[str, str] = {}
    for merged, values in rule["into"].items():
        for value in values:
            if class_of.setdefault(value_key(value, column), merged) != merged:
                raise InputError(f"derive: {name} puts {as_text(value)} in two classes. Keep it in one.")
    present, codes = session.coded(str(column.name))
    keep_others = rule.get("keep_others", False)
    classes = [
        class_of.get(value_key(value, column), as_text(value) if keep_others else None) for value in present
    ]
    if not any(classes):
        first = next(iter(rule["into"].values()))[0]
        raise InputError(
            f"derive: '{column.name}' has none of the values of {name}. {choose_from(first, present)}"
        )
    merged_column = pd.Series(np.array([*classes, None], object)[codes], column.index, "str")
    # Classes that are all named by distinct numbers stay numbers, as a tuning curve needs.
    names = pd.Series(list({*rule["into"], *filter(None, classes)}))
    numbers = pd.to_numeric(names, errors="coerce")
    is_number = np.isfinite(numbers).all() and (numbers.is_unique or column.dtype.kind in "iuf")
    return merged_column.astype(np.float64) + 0.0 if is_number else merged_column


def _difference(session: Session, name: str, rule: Rule) -> pd.Series:
    columns = list(_inputs(session, rule))
    for column in columns:
        if column.dtype.kind not in "biuf":
            raise InputError(
                f"derive: '{column.name}' is not numeric (it holds {listing(column.dropna().unique(), 3)}), "
                f"so {name} cannot be a difference. Cross the columns instead."
            )
    values = np.array([column.to_numpy(np.float64, na_value=np.nan) for column in columns])
    if name.endswith("_ms") and all(column.name in session.events for column in columns):
        values *= 1000
    # Rounded to the inputs' precision, or 0.3 - 0.1 and 0.2 - 0 would be two classes.
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    decimals = 12 - int(np.ceil(np.log10(largest)))
    return pd.Series(np.round(values[0] - values[1], decimals) + 0.0, session.trials.index)


_MAKERS = {"previous": _previous, "cross": _cross, "merge": _merge, "difference": _difference}
