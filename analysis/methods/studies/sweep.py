"""A score against the values of one or two fields, across the sessions of a study."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

import pandas as pd
from pydantic import Field

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import chosen_sources, from_first_suitable
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...stats.paired import bootstrap_interval, t_interval
from . import sweep_grids, sweeping, unit_subsets
from .defaults import resolve_sessionwise
from .description import describe_sessionwise, unmatched_contexts_note
from .fields import SessionTestFields, SessionwiseRequest
from .points import Point, make_point, run_apart
from .running import StudyRun, list_points, sweep_points
from .summaries import anova_tables, mean_scores, session_columns
from .sweeping import LENGTH, UNIT_COUNT, Settings
from .swept import Swept, swept_class, swept_request
from .variants import peak_score, run_together, with_subset

AnySweep = TypeVar("AnySweep", bound="Sweep")
_FIRST_VARIED = {"decode": LENGTH, "timecourse": "window_ms", "scalespace": "distribution"}
_WITH_SUBSETS: dict[str, Any] = {"when": {"vary": [UNIT_COUNT]}}


def _vary_options(request: "Sweep", context: Context) -> list[str]:
    child = child_request(request, context.study.sources[0], {})
    return sweeping.offered_fields(child, type(child))


def _value_options(axis: str, request: "Sweep", context: Context) -> list[Any]:
    """The usual values of the field that `axis`, which is "vary" or "second", names."""
    name = getattr(request, axis)

    def usual_values(session_context: Context) -> list[Any]:
        if name == UNIT_COUNT:
            return unit_subsets.usual_counts(request, request.pool, session_context.session)
        child = _first_child(request, session_context.study.sources[0]).resolve(session_context)
        return sweeping.usual_values(child, type(child), name, session_context)

    return from_first_suitable(request, context, usual_values) if name else []


@register
class Sweep(SessionTestFields, SessionwiseRequest):
    """How the score depends on one or two settings, such as window length, bin, classifier or unit count."""

    analysis = "sweep"
    scope = "any"

    vary: str | None = param(
        None,
        "Vary",
        "A field; or length_ms, the window's length from its start (negative: just before the event, as a "
        "control); or unit_count, the size of random subsets of the units.",
        options=_vary_options,
        resets=("values",),
        own_words=True,
    )
    values: Settings | None = param(
        None, "Over", "Its values.", options=partial(_value_options, "vary"), free=True
    )
    second: str | None = param(
        None,
        "And vary",
        "A second field, crossed with the first.",
        options=_vary_options,
        resets=("second_values",),
        empty="nothing else",
        own_words=True,
    )
    second_values: Settings | None = param(
        None, "Over these", "The second field's values.", options=partial(_value_options, "second"), free=True
    )
    subsets: int = param(20, "Subsets", "Random subsets of each size.", ge=1, le=1000, **_WITH_SUBSETS)
    pool: Literal["driven", "all"] | None = param(
        None, "Drawn from", "The driven units, where there are any, or all of them.", **_WITH_SUBSETS
    )
    draw: Literal["lines", "map"] | None = param(
        None, "Draw as", "Two fields can be drawn as lines or as a map.", display=True, place="folded"
    )
    of: Swept = param(
        "decode",
        "Analysis",
        "What is run at each point; a curve or map counts by its peak.",
        place="folded",
        resets=("vary", "values", "second", "second_values", "fixed"),
    )
    fixed: dict[str, Any] | None = param(
        None,
        "Its other fields",
        'Fields that only that analysis has, such as {"window_ms": 50}.',
        place="folded",
    )
    grid_of: Annotated[tuple[dict[str, Settings], ...], Field(min_length=1, max_length=200)] | None = param(
        None,
        "Grids",
        'In place of vary and second, a union of grids: [{"classifier": ["knn"], "k": [3, 10]}, ...].',
        place="hidden",
    )

    @property
    def grids(self) -> list[dict[str, Any]]:
        if self.grid_of:
            return list(self.grid_of)
        axes = ((self.vary, self.values), (self.second, self.second_values))
        return [{name: values or () for name, values in axes if name}]

    @property
    def factors(self) -> list[str]:
        return list(dict.fromkeys(name for grid in self.grids for name in grid))

    def resolve(self, context: Context) -> Self:
        request = _with_factors(resolve_sessionwise(self, context, _first_child), context)
        return _with_values(request, context)

    def compute(self, context: Context) -> Result[Any]:
        return run_sweep(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return _describe_sweep(self, facts)


def child_request(request: Sweep, source: Source, setting: Mapping[str, Any]) -> Any:
    """The Request that the sweep runs on a session at one setting."""
    changes = sweep_grids.setting_fields(setting, request.start_ms)
    return swept_request(request, request.of, source, request.fixed or {}, changes)


def _first_child(request: Sweep, source: Source) -> Any:
    """With the first of the swept features, since the defaults depend on the signal."""
    features = request.grids[0].get("features")
    return child_request(request, source, {"features": features[0]} if features else {})


def _with_factors(request: AnySweep, context: Context) -> AnySweep:
    """With the varied fields filled in and checked."""
    if request.grid_of is None:
        request = request.filled(vary=_FIRST_VARIED[request.of])
        if request.second == request.vary:
            raise InputError(f"second: {request.vary} is varied already. Choose another field, or none.")
    for name in request.factors:
        sweeping.check_name(swept_class(request.of), name, "vary", list(sweeping.TITLES))
    if request.grid_of is None:
        child = child_request(request, context.study.sources[0], {})
        sweeping.check_varied(child, type(child), request.factors)
    return request


def _with_values(request: AnySweep, context: Context) -> AnySweep:
    """With the pool of units, and the values of each varied field."""
    if UNIT_COUNT in request.factors and request.pool is None:
        pool = from_first_suitable(
            request, context, lambda own: unit_subsets.usual_pool(request, own.session)
        )
        request = request.replace(pool=pool)
    if {request.vary, request.second} == {LENGTH, "bin_ms"} and not (request.values or request.second_values):
        times = from_first_suitable(request, context, partial(sweeping.nested_times, request))
        request = request.replace(values=times[str(request.vary)], second_values=times[str(request.second)])
    if request.grid_of is not None:
        return request
    for axis, values_field in (("vary", "values"), ("second", "second_values")):
        if (name := getattr(request, axis)) and getattr(request, values_field) is None:
            if not (usual := _value_options(axis, request, context)):
                raise InputError(f"{values_field}: list the values that {name} should take.")
            request = request.replace(**{values_field: sweeping.default_values(name, usual)})
    return request


class _ScoredPoint(NamedTuple):
    row: dict[str, Any]
    curve: pd.DataFrame | None  # of a time course


def run_sweep(
    request: Sweep,
    context: Context,
    reduce: Callable[[Result[Sweep]], Result[Any]] = lambda result: result,
    on_point: Callable[[Point, Result[Any]], None] | None = None,
    split_blocks: bool = True,
) -> Result[Any]:
    """Score every setting of a sweep on every session.

    Parameters
    ----------
    request : Sweep
        Resolved.
    context : Context
        The context of its study.
    reduce : callable
        Turns the sweep's Result, and each partial one, into that of an analysis which is built on it.
    on_point : callable, optional
        Is given each point and its whole Result.
    split_blocks : bool
        Whether a session's passive and behaving blocks are scored apart.

    Returns
    -------
    Result
        Before `reduce`, it has the tables `means` and `points`; `curves` for time courses; and `anova` and
        `follow_ups` where two factors can be tested.
    """
    sweep_grids.check_grids(request.grids, len(chosen_sources(request, context)), request.subsets)
    run, settings = StudyRun(request, context), sweep_grids.settings_of(request.grids)
    columns_of = sweep_grids.setting_columns(settings, request.factors)

    def points_of(source: Source, session: Session) -> list[Point]:
        blocks = run.blocks(source, session) if split_blocks else [source]
        try:
            return [point for block in blocks for point in _points(request, settings, block, session)]
        except InputError as error:
            run.log.leave_out(source, error)
            return []

    points = list_points(run, points_of)
    notes = unmatched_contexts_note(request, points)
    if request.of != "decode":
        notes.insert(0, f"Each score is the peak of a {request.of}, and so is optimistic.")

    def measure(point: Point, result: Result[Any]) -> _ScoredPoint:
        if on_point is not None:
            on_point(point, result)
        columns = {**session_columns(request, point.source), **columns_of(point.setting)}
        curve = None
        if request.of == "timecourse":
            curve = result.table.drop(columns=list(columns), errors="ignore").assign(**columns)
        return _ScoredPoint({**columns, "score": peak_score(result)}, curve)

    def summarise(scored: list[_ScoredPoint], is_finished: bool) -> Result[Any]:
        tables = _tables(request, scored, is_finished)
        titles = {name: sweeping.title_of(swept_class(request.of), name) for name in request.factors}
        sessions = tables["points"]["session"].nunique()
        return reduce(run.result(tables, notes, titles=titles, varied=request.factors, sessions=sessions))

    needs_only_scores = request.of == "decode" and on_point is None
    return sweep_points(run, points, measure, summarise, run_together if needs_only_scores else run_apart)


def _points(
    request: Sweep, settings: list[dict[str, Any]], source: Source, session: Session
) -> Iterator[Point]:
    subsets = {}
    if counts := {int(setting[UNIT_COUNT]) for setting in settings if UNIT_COUNT in setting}:
        subsets = unit_subsets.draw_subsets(
            request, request.pool, session, counts, request.subsets, request.seed
        )
    for setting in settings:
        point = make_point(request, source, child_request(request, source, setting), setting)
        if UNIT_COUNT in setting:
            yield from (with_subset(point, unit_ids) for unit_ids in subsets[int(setting[UNIT_COUNT])])
        else:
            yield point


def _tables(request: Sweep, scored: list[_ScoredPoint], is_finished: bool) -> dict[str, pd.DataFrame]:
    points, factors = pd.DataFrame([each.row for each in scored]), request.factors
    interval = partial(bootstrap_interval, seed=request.seed) if UNIT_COUNT in factors else t_interval
    tables = {"means": mean_scores(points, [*factors, "group"], interval), "points": points}
    if curves := [each.curve for each in scored if each.curve is not None]:
        tables["curves"] = pd.concat(curves, ignore_index=True)
    crossed = [*factors, "group"] if len(factors) == 1 and points["group"].nunique() > 1 else factors
    if is_finished and len(crossed) == 2 and request.grid_of is None and points["session"].nunique() > 1:
        tables |= anova_tables(points, *crossed)
    return tables


def _describe_sweep(request: Sweep, facts: Mapping[str, Any]) -> str:
    settings = sweep_grids.settings_of(request.grids)
    tried = [dict(request) | sweep_grids.setting_fields(setting, request.start_ms) for setting in settings]
    starts_ms, stops_ms = ([fields[end] for fields in tried] for end in ("start_ms", "stop_ms"))
    widest = request.replace(start_ms=min(starts_ms), stop_ms=max(stops_ms))
    sentences = [
        describe_sessionwise(widest, facts),
        sweep_grids.describe_grids(request.grids, swept_class(request.of)),
    ]
    if UNIT_COUNT in request.factors:
        subsets = f"{request.subsets} random subsets of {request.pool} units"
        sentences.append(f"Each count was tried on {subsets}, with a 95% bootstrap interval.")
    elif facts.get("sessions", 0) > 1:
        sentences.append("Intervals are 95% t intervals over sessions.")
    return " ".join(sentences)
