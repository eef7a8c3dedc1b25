"""`spikelens fields`: the reference, written from the declarations."""

import inspect
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from spikelens.cli.plugins import PluginFiles, load_plugins

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from spikelens.analysis.core.request import Request

Rows = dict[str, str]  # a line of a Markdown table for each field, by its name

# The headings under which shared fields are stated, and the classes that declare those fields.
GROUPS = {
    "Data and seed": ("Request",),
    "Labels": ("LabelFields",),
    "Trials and range": ("EventFields",),
    "Units": ("TrialFields",),
    "Sessions": ("SessionFields", "StudyFields"),
    "One window": ("BinFields", "StopEventFields"),
    "Sliding windows": ("SlidingFields",),
    "Smoothed rates": ("SmoothingFields",),
    "Classifier": ("ClassifierFields",),
    "Features": ("SignalFields", "PreprocessingFields"),
    "Folds": ("FoldFields",),
    "Training": ("TrainingFields",),
    "Permutations": ("PermutationFields",),
    "Pseudo-populations": ("PoolingFields",),
    "Related labels": ("BeyondFields",),
    "Each session alone": ("SessionwiseRequest", "SessionTestFields"),
    "Matching": ("MatchFields", "PairFields"),
    "Auditory protocol": ("ProtocolFields",),
    "Scale-space maps": ("MapRequest", "LatencyFields"),
    "Clustering": ("ClusteringRequest",),
    "Numeric stimuli": ("StimulusRequest",),
    "Population models": ("PopulationFields", "CodingFields"),
}
_INTRODUCTION = """# Fields

A field has one name in Python, in an address and on the command line; "On screen" is its picker's.
A blank default is taken from the data, or is none. Each analysis links to the groups of fields that it
shares with others, and lists its own. `spikelens fields` writes this page, and `spikelens fields ANALYSIS`
prints all the fields of one.
"""
_DATA = {"session": "a session", "study": "a study", "any": "a session or a study", "optional": "optional"}
_BOUNDS = {"ge": "from", "gt": "above", "le": "up to"}


def fields(
    analysis: Annotated[str | None, Argument(help="One analysis; all of them by default.")] = None,
    plugins: PluginFiles = None,
) -> None:
    """List the analyses and their fields, as Markdown."""
    from spikelens.analysis.runtime.dispatch import analysis_names, request_class

    load_plugins(plugins)
    text = reference(analysis_names()) if analysis is None else _section(request_class(analysis), {})
    sys.stdout.buffer.write(text.encode())


def reference(analyses: Iterable[str]) -> str:
    """An index, the groups of shared fields, and then a section for each of these analyses."""
    from spikelens.analysis.runtime.dispatch import request_class

    classes = [request_class(name) for name in analyses]
    groups = shared_groups(classes)
    return "\n".join(
        [
            _INTRODUCTION,
            " · ".join(_link(f"`{each.analysis}`") for each in classes) + "\n",
            "## Shared fields\n",
            *(f"### {title}\n\n{_table(rows)}" for title, rows in groups.items()),
            "## Analyses\n",
            *(_section(each, groups) for each in classes),
        ]
    )


def shared_groups(classes: Iterable[type["Request"]]) -> dict[str, Rows]:
    """The rows of each of `GROUPS`: the fields that its classes declare themselves."""
    from pydantic import BaseModel

    declared: dict[str, Rows] = {}
    for base in {base for each in classes for base in each.__mro__ if issubclass(base, BaseModel)}:
        if base.__module__.startswith("spikelens.") and base is not BaseModel:
            own = inspect.get_annotations(base)
            declared[base.__name__] = {
                name: _row(name, info) for name, info in base.model_fields.items() if name in own
            }
    return {
        title: {name: row for base in bases for name, row in declared[base].items()}
        for title, bases in GROUPS.items()
    }


def _section(request_class: type["Request"], groups: Mapping[str, Rows]) -> str:
    """Fields that are declared just as in one of the groups are linked to, and not described again."""
    own = {name: _row(name, info) for name, info in request_class.model_fields.items()}
    bases = {base.__name__ for base in request_class.__mro__}
    links = []
    for title, group in groups.items():
        shared = [name for name, row in group.items() if own.get(name) == row]
        others = [name for name in group if name not in shared]
        if not shared or bases.isdisjoint(GROUPS[title]):
            continue
        if not others:
            links.append(_link(title))
        elif len(others) < len(shared):
            links.append(f"{_link(title)} (except {_names(others)})")
        else:
            links.append(f"{_link(title)} (only {_names(shared)})")
        for name in shared:
            del own[name]
    about = " ".join((request_class.__doc__ or "").split())
    parts = [f"### `{request_class.analysis}`\n", f"{about} `data` is {_DATA[request_class.scope]}.\n"]
    if links:
        parts.append(f"Shared fields: {', '.join(links)}.\n")
    if own:
        parts.append(_table(own))
    return "\n".join(parts)


def _link(heading: str) -> str:
    return f"[{heading}](#{heading.strip('`').lower().replace(' ', '-')})"


def _names(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(rows: Rows) -> str:
    return "\n".join(["| Field | On screen | Default | Meaning |", "|---|---|---|---|", *rows.values(), ""])


def _row(name: str, info: "FieldInfo") -> str:
    from spikelens.analysis.core.params import literal_choices, picker_of, to_text

    picker = picker_of(info)
    if not info.is_required() and info.default_factory is None and info.default is not None:
        default = f"`{to_text(info.default)}`"
    else:
        default = "" if picker.empty in ("default", "none") else f"*{picker.empty}*"
    bounds = [
        f"{word} {getattr(rule, key):,.10g}"
        for key, word in _BOUNDS.items()
        for rule in info.metadata
        if hasattr(rule, key)
    ]
    limits = " ".join([*bounds, picker.unit]).strip() if bounds else picker.unit and f"in {picker.unit}"
    values = "; ".join(filter(None, [_names(literal_choices(info.annotation)), limits]))
    meaning = "<br>".join(filter(None, [info.description, values and f"Values: {values}"]))
    return f"| `{name}` | {'' if picker.place == 'hidden' else info.title} | {default} | {meaning} |"
