"""What the Add data page asks of the files that it has."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

from ...analysis.data.description import Description, Reading
from ...analysis.data.table import header_key
from ...analysis.data.upload_previews import Preview, previews
from ...analysis.data.uploads import SLOTS, Draft
from ...analysis.runtime.job import sentence_for
from ...analysis.text import counted
from .upload_answers import MORE, MORE_TITLE, Form, Question
from .upload_variables import TIME_UNITS, ask_of_arrays

_UNIT = r"([ _]*[(\[]?[mu]?s(ec)?[)\]]?)?$"
# Headers that usually play a role, the likeliest first.
_USUAL = {
    "unit": ("unit|cluster|neuron|cell", "chan"),
    "time": ("time|^ts?$", "sample|^m?s(ec)?$"),
    "trial": ("^trial.?(id|n|#|ind)",),
    "onset": ("onset|stim(ulus)?[ _]?on", "^start_time$", "start|time|shown|present"),
    "start_time": (f"^(trial|t)?[ _]?(start|begin)([ _]?time)?{_UNIT}",),
    "stop_time": (f"^(trial|t)?[ _]?(stop|end)([ _]?time)?{_UNIT}",),
    "reaction_ms": (r"^(rt|reaction([ _]?time)?)[ _]*[(\[]?ms",),
}
_FURTHER_ROLES = {
    "trials.group": "Behavioural trial, if rows share one",
    "trials.context": "Context, if it varies",
    "response": "Response",
    "correct": "Correct",
    "position": "Position in its trial",
}
_YES_NO = {"true": "Yes", "false": "No"}
_OWN_ZERO = "Time 0 of each trial"  # which may well be right, so no column is suggested in its place


def form_of(draft: Draft, answers: Mapping[str, Any] | None = None) -> Form:
    """An upload that is edited gets no suggestions, so that it reads as before until an answer changes."""
    form = Form(draft.answers if answers is None else answers, suggests=not draft.editing)
    for file in draft.files():
        form.sections[f"{file.slot}-source"].files[file.path.name] = file.name
    reading = _ask_about(form)
    spikes = next(iter(draft.files("spikes")), None)
    is_nwb = spikes is not None and spikes.path.suffix == ".nwb"
    tables: dict[str, Preview] = {}
    for slot in SLOTS:
        for file in draft.files(slot):
            if not file.holds_arrays and file.path.suffix != ".nwb":
                with _problem_in(form, draft, slot):
                    tables[slot] = previews(file.path, reading)[slot]
    if spikes and spikes.holds_arrays:
        with _problem_in(form, draft, "spikes"):
            tables |= ask_of_arrays(form, draft)
    elif spikes and is_nwb:
        for key, title in (("units", "Table of units"), ("lfp", "Series of LFP")):
            form.ask("spikes", Question(f"reading.{key}", title, "text", placeholder="Its name", folded=True))
        if not draft.files("trials"):
            with _problem_in(form, draft, "trials"):
                tables |= _ask_for_nwb_table(form, previews(spikes.path, reading))
    for slot, preview in tables.items():
        form.sections[slot].preview = preview
    in_arrays = spikes is not None and spikes.holds_arrays
    if "spikes" in tables:
        _ask_of_spikes(form, tables["spikes"].columns)
    if "trials" in tables:
        _ask_of_trials(form, tables["trials"].columns, in_arrays, is_nwb and not draft.files("trials"))
    if "units" in tables:
        _column(form, "units", "units.unit", "Unit", tables["units"].columns, "By row" * in_arrays)
        _column(form, "units", "units.area", "Brain area", tables["units"].columns, "Found by its name")
    if "samples" in (form.values.get("reading.spike_times"), form.values.get("reading.trial_times")):
        form.ask("spikes", Question("reading.sample_rate", "Sample rate (Hz)", "number", required=True))
    stem = re.sub(r"(?i)\..*|[-_ ]*spikes?[-_ ]*", "", spikes.name) if spikes else None
    form.ask("finish", Question("name", "Name", "text", placeholder="Such as mouse12-day3"), stem)
    form.ask("finish", Question("study", "Study", "text", placeholder="Optional: sessions to join"))
    for section in form.sections.values():
        section.problem = form.pointing_at_controls(section.problem)
    return form


@contextmanager
def _problem_in(form: Form, draft: Draft, slot: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        form.sections[slot].problem = draft.in_own_words(sentence_for(error))


def _ask_about(form: Form) -> Reading:
    def ask(key: str, title: str, placeholder: str, choices: Mapping[str, str], folded: bool = False) -> Any:
        return form.ask(
            "about", Question(key, title, "one" if choices else "text", choices, placeholder, folded=folded)
        )

    ask("subject", "Subject", "", {})
    ask("date", "Date", "YYYY-MM-DD", {})
    ask("context", "Context", "Not stated", {"behaving": "behaving", "passive": "passive"})
    encodings = {name: name for name in get_args(Reading.model_fields["encoding"].annotation)}
    encoding = ask(
        "reading.encoding", "Text encoding", "utf-8", encodings | {"cp1252": "cp1252 (Excel's CSV)"}
    )
    decimal = ask("reading.decimal", "Decimal mark", "As found", {".": "point", ",": "comma"}, True)
    ask("ordered", "Trials are in recorded order", "Yes", _YES_NO, True)
    ask("reading.keep_noise", "Keep units labelled noise", "No", _YES_NO, True)
    ask("simulated", "Simulated", "No", _YES_NO, True)
    ask("credit", "Credit", "", {}, True)
    example = 'genotype = "wild type"\n[view]\nlabel = "side"'
    form.ask("about", Question(MORE, MORE_TITLE, "lines", placeholder=example, folded=True))
    return Description.of({"reading": {"encoding": encoding or "utf-8", "decimal": decimal}}).reading


def _ask_for_nwb_table(form: Form, tables: dict[str, Preview]) -> dict[str, Preview]:
    if not tables:
        return {}
    sizes = {name: f"{name} ({counted(one.rows, 'row')})" for name, one in tables.items()}
    usual = next(iter(tables)) if len(tables) == 1 else "trials" if "trials" in tables else None
    question = Question("reading.intervals", "Table in the NWB file", choices=sizes, required=True)
    chosen = form.ask("trials-source", question, usual)
    return {"trials": tables[chosen]} if chosen else {}


def _column(
    form: Form, slot: str, place: str, title: str, columns: list[str], if_none: str = "", folded: bool = False
) -> str | None:
    """`place` is under [columns]. A column with the role's own name plays it unless that is cleared."""
    role = place.rpartition(".")[2]
    own = [column for column in columns if header_key(column) == role]
    patterns = _USUAL.get(role, ()) if form.suggests and if_none != _OWN_ZERO else ()
    likely = (column for usual in patterns for column in columns if re.search(usual, column, re.IGNORECASE))
    choices = {column: column for column in columns}
    question = Question(
        f"columns.{place}", title, "one", choices, if_none, not if_none, "" if own else None, folded
    )
    chosen: str | None = form.ask(slot, question, own[0] if own else next(likely, None))
    return chosen


def _time_unit(form: Form, slot: str, key: str, column: str | None, placeholder: str) -> None:
    """Suggests the unit that the header names, as "Time (ms)" does.

    Seconds stay unstated until they are chosen, so that times which cannot be seconds are still caught.
    """
    named = re.search(r"(?<![a-z])(ms|us)(ec)?(?![a-z])", (column or "").lower()) if form.suggests else None
    question = Question(f"reading.{key}", "Times are in", "one", TIME_UNITS, placeholder)
    form.ask(slot, question, named[1] if named else None)


def _ask_of_spikes(form: Form, columns: list[str]) -> None:
    _column(form, "spikes", "spikes.unit", "Unit", columns)
    time = _column(form, "spikes", "spikes.time", "Time", columns)
    _time_unit(form, "spikes", "spike_times", time, "seconds")
    _column(form, "spikes", "spikes.trial", "Trial", columns, "None: one clock")


def _ask_of_trials(form: Form, columns: list[str], in_arrays: bool, in_nwb: bool) -> None:
    axes = [value for key, value in form.values.items() if key.startswith("variables.axes.")]
    is_cut = bool({"trial", "condition"} & set(axes) or form.values.get("variables.spike_trials"))
    onset = _column(form, "trials", "trials.onset", "Onset", columns, _OWN_ZERO * is_cut)
    if not in_nwb:
        _time_unit(form, "trials", "trial_times", onset, "Choose" if in_arrays else "seconds")
        _column(form, "trials", "trials.trial", "Trial", columns, "None")
    _column(form, "trials", "trials.start_time", "Trial start", columns, "None")
    _column(form, "trials", "trials.stop_time", "Trial stop", columns, "None")
    every = {column: column for column in columns}
    unnamed = {name: name for name in columns if not header_key(name).endswith(("_time", "_times"))}
    form.ask("trials", Question("reading.events", "Further events", "many", unnamed, "Besides *_time"))
    if not form.ask("trials", Question("reading.reaction_s", "Reaction time (s)", "one", every, "None")):
        _column(form, "trials", "reaction_ms", "Reaction time (ms)", columns, "None")
    for place, title in _FURTHER_ROLES.items():
        _column(form, "trials", place, title, columns, "None", folded=True)
    form.ask("trials", Question("reading.ignore_columns", "Leave out", "many", every, "None", folded=True))
