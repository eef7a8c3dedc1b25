"""`spikelens fields`: the reference, written from the declarations."""

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from spikelens.cli.plugins import PluginFiles, load_plugins

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo

    from spikelens.analysis.core.request import Request

Rows = dict[str, str]  # a line of a Markdown table for each field, by its name
_DATA = {"session": "a session", "study": "a study", "any": "a session or a study", "optional": "optional"}
_SIGNS = {"ge": "≥", "gt": ">", "le": "≤"}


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
    """The fields that many analyses share, and then a section for each of these analyses."""
    from spikelens.analysis.core.fields.decoding import DecodingRequest
    from spikelens.analysis.core.fields.trials import LabelFields, TrialFields
    from spikelens.analysis.core.request import Request
    from spikelens.analysis.runtime.dispatch import request_class

    common = _rows(Request) | _rows(LabelFields) | _rows(TrialFields)
    decoding = {name: row for name, row in _rows(DecodingRequest).items() if name not in common}
    groups = {"common": common, "decoding": decoding}
    return "\n".join(
        [
            "# Fields\n\nWritten by `spikelens fields`. An empty default is the data's, or none.\n",
            *(f"## {title.capitalize()} fields\n\n{_table(rows)}" for title, rows in groups.items()),
            *(_section(request_class(name), groups) for name in analyses),
        ]
    )


def _section(request_class: type["Request"], groups: Mapping[str, Rows]) -> str:
    """Fields that are declared just as in one of the groups are named, and not described again."""
    rows = _rows(request_class)
    about = " ".join((request_class.__doc__ or "").split())
    sentences = [about, f"`data` is {_DATA[request_class.scope]}."]
    own = dict(rows)
    for title, group in groups.items():
        shared = [name for name, row in group.items() if rows.get(name) == row]
        missing = [name for name in group if name not in rows]
        if not missing:
            sentences.append(f"It takes the {title} fields.")
        elif len(missing) < len(shared):
            sentences.append(f"It takes the {title} fields except {_names(missing)}.")
        elif shared:
            sentences.append(f"Of the {title} fields it takes {_names(shared)}.")
        for name in shared:
            del own[name]
    text = f"## `{request_class.analysis}`\n\n{' '.join(sentences)}\n"
    return f"{text}\n{_table(own)}" if own else text


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(rows: Rows) -> str:
    return "\n".join(["| Field | Default | Values | Meaning |", "|---|---|---|---|", *rows.values(), ""])


def _rows(model: type["BaseModel"]) -> Rows:
    return {name: _row(name, info) for name, info in model.model_fields.items()}


def _row(name: str, info: "FieldInfo") -> str:
    from spikelens.analysis.core.params import literal_choices, picker_of, to_text

    bounds = [
        f"{sign} {getattr(rule, key):,.10g}"
        for rule in info.metadata
        for key, sign in _SIGNS.items()
        if hasattr(rule, key)
    ]
    values = [*(f"`{choice}`" for choice in literal_choices(info.annotation)), *bounds, picker_of(info).unit]
    has_default = not info.is_required() and info.default_factory is None and info.default is not None
    default = f"`{to_text(info.default)}`" if has_default else ""
    return f"| `{name}` | {default} | {', '.join(filter(None, values))} | {info.description or ''} |"
