"""`spikelens fields`: the reference, written from the declarations."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

if TYPE_CHECKING:
    from spikelens.analysis.core.request import Request


def fields(
    analysis: Annotated[str | None, Argument(help="One analysis; all of them by default.")] = None,
) -> None:
    """List the analyses and their fields, as Markdown."""
    from spikelens.analysis.runtime.dispatch import request_class

    text = reference() if analysis is None else _section(request_class(analysis), [])
    sys.stdout.buffer.write(text.encode())


def reference() -> str:
    from spikelens.analysis.core.decoding import DecodingRequest
    from spikelens.analysis.core.trials import TrialRequest
    from spikelens.analysis.runtime.dispatch import analysis_names, request_class

    bases: list[Any] = [DecodingRequest, TrialRequest]
    decoding, common = bases
    own = decoding.model_fields.keys() - common.model_fields.keys()
    return "\n".join(
        [
            "# Fields\n\nWritten by `spikelens fields`. An empty default is the data's, or none.\n",
            "## Common fields\n\n" + _table(common, common.model_fields),
            "## Decoding fields\n\n" + _table(decoding, own),
            *(_section(request_class(name), bases) for name in analysis_names()),
        ]
    )


def _section(kind: type["Request"], listed: list[type["Request"]]) -> str:
    """Fields that are declared just as in a `listed` class are named, and not described again."""
    described = {row for base in listed for row in _rows(base, base.model_fields)}
    own = [name for name in kind.model_fields if _rows(kind, [name])[0] not in described]
    base = next((base for base in listed if issubclass(kind, base)), None)
    shared = [
        name for name in kind.model_fields if name not in own and not (base and name in base.model_fields)
    ]
    groups = (
        []
        if base is None
        else ["the common and decoding fields" if base is listed[0] else "the common fields"]
    )
    also = ", ".join([*groups, *(f"`{name}`" for name in shared)])
    data = {"session": "a session", "study": "a study", "any": "a session or a study", "optional": "optional"}
    about = (
        f"{' '.join((kind.__doc__ or '').split())} `data` is {data[kind.scope]}."
        + f" It takes {also}." * bool(also)
    )
    return f"## `{kind.analysis}`\n\n{about}\n" + (f"\n{_table(kind, own)}" if own else "")


def _table(kind: type["Request"], names: Iterable[str]) -> str:
    return "\n".join(["| Field | Default | Values | Meaning |", "|---|---|---|---|", *_rows(kind, names), ""])


def _rows(kind: type["Request"], names: Iterable[str]) -> list[str]:
    from spikelens.analysis.core.params import literal_choices, picker_of, to_text

    rows, wanted = [], set(names)
    for name, info in kind.model_fields.items():
        if name in wanted:
            signs = {"ge": "≥", "gt": ">", "le": "≤"}
            bounds = [
                f"{sign} {getattr(rule, key):,.10g}"
                for rule in info.metadata
                for key, sign in signs.items()
                if hasattr(rule, key)
            ]
            values = [
                *(f"`{choice}`" for choice in literal_choices(info.annotation)),
                *bounds,
                picker_of(info).unit,
            ]
            default = "" if info.default is None else f"`{to_text(info.default)}`"
            rows.append(f"| `{name}` | {default} | {', '.join(filter(None, values))} | {info.description} |")
    return rows
