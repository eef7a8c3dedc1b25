"""The analyses that a sweep can run at each of its points."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal

from ...core.registry import registered
from ...core.request import Request
from ...data.study import Source
from ...errors import InputError
from .. import MODULES
from .fields import SessionwiseRequest
from .points import decode_request, label_resets
from .sweeping import check_name

Swept = Literal["decode", "timecourse", "scalespace"]


def swept_class(analysis: Swept) -> type[Request]:
    import_module(MODULES[analysis])
    return registered[analysis]


def swept_request(
    sweep: SessionwiseRequest,
    analysis: Swept,
    source: Source,
    fixed: Mapping[str, Any],
    changes: Mapping[str, Any],
) -> Any:
    """A Request for `analysis` on one session: the sweep's fields, then `fixed`, then `changes`."""
    request_class = swept_class(analysis)
    for name in fixed:
        check_name(request_class, name, "fixed")
    if analysis == "decode":
        return decode_request(sweep, source, **{**fixed, **changes})
    if sweep.preset != "none":
        raise InputError("preset: it applies to decode only. Set it to none, or sweep decode.")
    if sweep.stop_event is not None:
        raise InputError("stop_event: it applies to decode only. Clear it, or sweep decode.")
    # A field that was left at its default takes the other analysis's default, which may differ.
    declared = type(sweep).model_fields
    given = {name: value for name, value in sweep if value != declared[name].default}
    shared = {
        name: value
        for name, value in {"permutations": 0, "test_beyond": False, **given}.items()
        if name in request_class.model_fields
    }
    return request_class(**{**shared, **fixed, **label_resets(sweep, changes), **changes, "data": source})
