"""What the Add data page asks of MATLAB and NumPy files. It suggests no variable, axis or time unit."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from ...analysis.data.description import Description
from ...analysis.data.readers.array_activity import read_activity
from ...analysis.data.readers.array_files import ArrayFiles
from ...analysis.data.readers.array_tables import MOST_COLUMNS, table_of
from ...analysis.data.readers.array_trials import trials_table
from ...analysis.data.readers.variables import Variable
from ...analysis.data.upload_previews import Preview, array_files, variables_of
from ...analysis.data.uploads import Draft
from ...analysis.errors import InputError
from .upload_answers import Form, Question

TIME_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "samples": "samples"}
_AXES = {"trial": "trials", "unit": "units", "condition": "conditions"}
_ZEROS = {"onset": "the onset", "trial": "each trial's time 0"}
_MARKS = {"start": "each bin's start", "centre": "its centre", "end": "its end"}


def ask_of_arrays(form: Form, draft: Draft) -> dict[str, Preview]:
    """Returns the tables of trials and of units that the answers so far make."""
    uploaded = [file for file in draft.files() if file.holds_arrays]
    files = array_files([file.path for file in uploaded])
    for file in uploaded:
        form.sections[f"{file.slot}-source"].variables |= {
            one.name: one.summary for one in files.in_file(file.path)
        }
    variables = {name: one for name, one in variables_of(files).items() if not one.problem}
    numeric = _choices({name: one for name, one in variables.items() if not one.is_text}, patterns=True)
    every = _choices(variables)
    spikes = form.ask("spikes-source", Question("variables.spikes", "Spike times", "one", numeric, "Choose"))
    counts = form.ask("spikes-source", Question("variables.counts", "or counts in bins", "one", numeric))
    structs = {name: f"{name} (all its fields)" for one in variables if (name := one.rpartition(".")[0])}
    for slot, title in (("trials", "Variables: labels and events"), ("units", "Variables of the units")):
        form.ask(f"{slot}-source", Question(f"variables.{slot}", title, "many", structs | every, "Choose"))
    if bool(spikes) == bool(counts):
        return {}
    variable = files.one(spikes or counts)
    in_cells = bool(spikes) and bool(variable.outer) and len(variable.inner) < 2
    meanings = _AXES | ({"bin": "time bins"} if counts else {} if in_cells else {"spike": "spikes"})
    axes = [
        form.ask(
            "spikes",
            Question(
                f"variables.axes.{at}", f"Axis {at + 1} ({size:,} long)", "one", meanings, required=True
            ),
        )
        for at, size in enumerate(variable.outer if in_cells else variable.shape)
    ]
    bin_times = _ask_of_bins(form, numeric) if counts else None
    if spikes or bin_times:
        form.ask("spikes", Question("reading.spike_times", "Times are in", "one", TIME_UNITS, required=True))
    if spikes and all(axes):
        for axis, if_none in (("unit", "One unit"), ("trial", "None: one clock")):
            if axis not in axes and (axis == "unit" or "condition" not in axes):
                title = f"{axis.capitalize()} of each spike"
                form.ask("spikes", Question(f"variables.spike_{axis}s", title, "one", every, if_none))
    if "condition" in axes:
        form.ask(
            "spikes",
            Question("variables.conditions", "Values of the conditions", "many", every, "Their positions"),
        )
    with suppress(InputError):  # the preview of the session says what is wrong
        form.check_complete()
        return _tables(files, draft, Description.of(form.stated()))
    return {}


def _choices(variables: Mapping[str, Variable], patterns: bool = False) -> dict[str, str]:
    """With the columns of narrow matrices and, if asked, patterns for numbered variables such as unit*."""
    choices = {name: name for name in variables}
    for name, one in variables.items():
        if len(one.shape) == 2 and not one.outer and min(one.shape) <= MOST_COLUMNS < max(one.shape):
            choices |= {f"{name}:{at}": f"{name}, column {at}" for at in range(1, min(one.shape) + 1)}
    stems = Counter(found[1] for name in variables if (found := re.fullmatch(r"(.*?)\d+[a-z]?", name)))
    return choices | {
        f"{stem}*": f"{stem}* (all {count})" for stem, count in stems.items() if patterns and count > 1
    }


def _ask_of_bins(form: Form, numeric: Mapping[str, str]) -> str | None:
    times: str | None = form.ask(
        "spikes", Question("variables.bin_times", "Times of the bins", "one", numeric, "None")
    )
    if times:
        form.ask("spikes", Question("variables.bin_marks", "They mark", "one", _MARKS, "the edges"))
    else:
        form.ask("spikes", Question("variables.bin_ms", "Bin width (ms)", "number", required=True))
        form.ask("spikes", Question("variables.start_ms", "First bin starts (ms)", "number", required=True))
    form.ask("spikes", Question("variables.bins_from", "Bins count from", "one", _ZEROS, "the onset"))
    return times


def _tables(files: ArrayFiles, draft: Draft, description: Description) -> dict[str, Preview]:
    stated = description.variables
    activity = read_activity(files, files.one(stated.activity or ""), description)
    tables = {"trials": trials_table(files, draft.location(), description, activity)}
    if stated.units:
        tables["units"] = table_of(files, stated.units, activity.unit_count, "unit")
    return {slot: Preview.of(table.frame) for slot, table in tables.items() if len(table.frame.columns)}
