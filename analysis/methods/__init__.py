"""One file an analysis, named as the analysis is, holding its Request class."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from spikelens.analysis.errors import InputError
from spikelens.analysis.requests.base import Request
from spikelens.analysis.text import choose_from


@cache
def analysis_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def request_class(analysis: object) -> type[Request]:
    if analysis not in analysis_names():
        cause = "the request names none" if analysis is None else f"there is no '{analysis}'"
        raise InputError(f"analysis: {cause}. {choose_from(analysis, analysis_names())}")
    members = vars(import_module(f"{__name__}.{analysis}")).values()
    return next(kind for kind in members if isinstance(kind, type) and vars(kind).get("analysis") == analysis)


def parse_request(fields: Request | Mapping[str, Any]) -> Request:
    if isinstance(fields, Request):
        return fields
    if not isinstance(fields, Mapping):
        raise InputError('A request names its fields, as in {"analysis": "psth", "data": "my/session"}.')
    kind = request_class(fields.get("analysis"))
    return kind(**{str(name): value for name, value in fields.items() if name != "analysis"})
