"""From an analysis's name and fields to its Request."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ..core.registry import registered
from ..core.request import Request
from ..errors import InputError
from ..methods import MODULES
from ..text import choose_from


def analysis_names() -> list[str]:
    return sorted({*MODULES, *registered})


def request_class(analysis: object) -> type[Request]:
    if not isinstance(analysis, str) or analysis not in analysis_names():
        cause = "the request names none" if analysis is None else f"there is no '{analysis}'"
        raise InputError(f"analysis: {cause}. {choose_from(analysis, analysis_names())}")
    if analysis in MODULES:
        import_module(MODULES[analysis])
    return registered[analysis]


def parse_request(fields: Request | Mapping[str, Any]) -> Request:
    if isinstance(fields, Request):
        return fields
    if not isinstance(fields, Mapping):
        raise InputError('A request names its fields, as in {"analysis": "psth", "data": "my/session"}.')
    named = request_class(fields.get("analysis"))
    return named(**{str(name): value for name, value in fields.items() if name != "analysis"})
