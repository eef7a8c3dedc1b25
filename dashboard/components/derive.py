"""The button beside the Label picker that makes new labels. `assets/derive.js` is its dialog."""

import json
from collections.abc import Mapping
from typing import Any

from dash import html

from ...analysis.core.context import Context
from ...analysis.core.options import study_table
from ...analysis.data.derived import columns_of
from ...analysis.errors import InputError
from ...analysis.features.filters import distinct, is_numeric
from ...analysis.text import as_text
from ...analysis.wording.rules import rule_in_words
from .widgets import Control

_MOST_MERGED = 200  # values, each of which gets a box in the dialog
_HELP = "Make a label from other columns: a previous trial, crossed columns, merged classes or a difference."


def derive_control(context: Context, rules: Mapping[str, Any] | None) -> Control:
    """The button carries what its dialog shows: the columns, and the rules in the address."""
    try:
        trials, session = study_table(context, "trials"), context.session
    except InputError:  # the card says what is wrong
        return Control("derive", "", _HELP, [_button({})], hidden=True)
    columns = [
        {
            "name": name,
            "numeric": is_numeric(column),
            "values": [as_text(value) for value in values] if len(values) <= _MOST_MERGED else None,
        }
        for name, column in trials.items()
        for values in [distinct(column)]
    ]
    made = [
        {"name": name, "rule": rule, "words": rule_in_words(rule), "reads": columns_of(rule)}
        for name, rule in (rules or {}).items()
    ]
    shown = {"columns": columns, "events": session.events, "ordered": session.ordered, "made": made}
    return Control("derive", "", _HELP, [_button(shown)])


def _button(shown: Mapping[str, Any]) -> html.Button:
    count = len(shown.get("made", ()))
    attributes: dict[str, Any] = {"data-action": "derive", "data-shown": json.dumps(shown)}
    text = f"New label ({count})" if count else "New label"
    return html.Button(text, id={"input": "derive"}, title=_HELP, **attributes)
