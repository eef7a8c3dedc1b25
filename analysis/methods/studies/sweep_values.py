"""What a sweep varies, and over which values, where its Request does not say."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ...core.context import Context
from ...core.sessions import from_first_suitable
from ...data.study import Source
from ...errors import InputError
from . import sweep_grids, sweeping, unit_subsets
from .sweeping import LENGTH, UNIT_COUNT
from .swept import swept_class, swept_request

if TYPE_CHECKING:
    from .sweep import Sweep

AnySweep = TypeVar("AnySweep", bound="Sweep")
_FIRST_VARIED = {"decode": LENGTH, "timecourse": "window_ms", "scalespace": "distribution"}


def child_request(request: "Sweep", source: Source, setting: Mapping[str, Any]) -> Any:
    """The Request that the sweep runs on a session at one setting."""
    changes = sweep_grids.setting_fields(setting, request.start_ms)
    return swept_request(request, request.of, source, request.fixed or {}, changes)


def first_child(request: "Sweep", source: Source) -> Any:
    """With the first of the swept features, since the defaults depend on the signal."""
    features = request.grids[0].get("features")
    return child_request(request, source, {"features": features[0]} if features else {})


def vary_options(request: "Sweep", context: Context) -> list[str]:
    child = child_request(request, context.study.sources[0], {})
    return sweeping.offered_fields(child, type(child))


def value_options(axis: str, request: "Sweep", context: Context) -> list[Any]:
    """The usual values of the field that `axis`, which is "vary" or "second", names.

    They never depend on the other field's values, so that editing one list leaves the other alone.
    """
    name = getattr(request, axis)

    def usual_values(session_context: Context) -> list[Any]:
        if name == UNIT_COUNT:
            return unit_subsets.usual_counts(request, request.pool, session_context.session)
        if {request.vary, request.second} == {LENGTH, "bin_ms"}:
            return sweeping.nested_times(request, session_context)[name]
        child = first_child(request, session_context.study.sources[0]).resolve(session_context)
        return sweeping.usual_values(child, type(child), name, session_context)

    return from_first_suitable(request, context, usual_values) if name else []


def with_factors(request: AnySweep, context: Context) -> AnySweep:
    """With the varied fields filled in and checked."""
    if request.grid_of is None:
        request = request.filled(vary="classifier" if request.stop_event else _FIRST_VARIED[request.of])
        if request.second == request.vary:
            raise InputError(f"second: {request.vary} is varied already. Choose another field, or none.")
    for name in request.factors:
        sweeping.check_name(swept_class(request.of), name, "vary", list(sweeping.TITLES))
    if request.grid_of is None:
        child = child_request(request, context.study.sources[0], {})
        sweeping.check_varied(child, type(child), request.factors)
    return request


def with_values(request: AnySweep, context: Context) -> AnySweep:
    """With the pool of units, and the values of each varied field."""
    if UNIT_COUNT in request.factors and request.pool is None:
        pool = from_first_suitable(
            request, context, lambda own: unit_subsets.usual_pool(request, own.session)
        )
        request = request.replace(pool=pool)
    if request.grid_of is not None:
        return request
    for axis, values_field in (("vary", "values"), ("second", "second_values")):
        if (name := getattr(request, axis)) and getattr(request, values_field) is None:
            if not (usual := value_options(axis, request, context)):
                raise InputError(f"{values_field}: list the values that {name} should take.")
            values = sweeping.default_values(name, usual, getattr(request, name, None))
            request = request.replace(**{values_field: values})
    return request
