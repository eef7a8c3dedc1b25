"""A score against the values of one or two fields, across the sessions of a study."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self

import pandas as pd
from pydantic import Field

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import chosen_sources, group_of
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...stats.finding import UNFINISHED, described
from ...stats.paired import bootstrap_interval, t_interval
from ...text import counted
from ...wording.options import written
from . import sweep_grids, sweeping, unit_subsets
from .averaging import run_with_subsets
from .defaults import resolve_sessionwise
from .description import matching_notes
from .equalising import equalised
from .fields import MatchFields, SessionTestFields, SessionwiseRequest, idle_over_sessions
from .naming import field_noun, setting_words, value_words
from .points import FEWEST_DRAWS, Point, draws_for, make_point
from .ranking import PEAKS_OBSTACLE, Entry
from .running import StudyRun, list_points, sweep_points
from .scores import score_of
from .summaries import mean_scores, score_columns, session_columns
from .sweep_findings import best_setting, describe_sweep
from .sweep_values import child_request, first_child, value_options, vary_options, with_factors, with_values
from .sweeping import LENGTH, UNIT_COUNT, Settings
from .swept import Swept, swept_class
from .two_way import anova_facts, anova_findings, anova_tables
from .variants import run_together, with_subset

_WITH_SUBSETS: dict[str, Any] = {"when": {"vary": [UNIT_COUNT]}}


@register
class Sweep(MatchFields, SessionTestFields, SessionwiseRequest):
    """How the score depends on one or two settings, such as window length, bin, classifier or unit count."""

    analysis = "sweep"
    scope = "any"

    vary: str | None = param(
        None,
        "Vary",
        "A field; or length_ms, the window's length from its start (negative: just before the event, as a "
        "control); or unit_count, the size of random subsets of the units.",
        options=vary_options,
        resets=("values",),
        own_words=True,
    )
    values: Settings | None = param(
        None, "Over", "Its values.", options=partial(value_options, "vary"), free=True
    )
    second: str | None = param(
        None,
        "And vary",
        "A second field, crossed with the first.",
        options=vary_options,
        resets=("second_values",),
        empty="nothing else",
        own_words=True,
    )
    second_values: Settings | None = param(
        None, "Over these", "The second field's values.", options=partial(value_options, "second"), free=True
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
        request = with_factors(resolve_sessionwise(self, context, first_child), context)
        return with_values(request, context)

    def idle_fields(self, context: Context) -> set[str]:
        idle = idle_over_sessions(self, context)
        if "features" in self.factors:
            idle -= {"units", "drop_silences"}
        if self.second is None:
            idle |= {"draw", "second_values"}
        if self.of == "decode" and not self.fixed:
            idle.add("fixed")
        idle |= _not_taken_by(self.of)
        return idle | set(self.factors) | ({"stop_ms"} if LENGTH in self.factors else set())

    def compute(self, context: Context) -> Result[Any]:
        return run_sweep(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_sweep(self, facts)


def _not_taken_by(analysis: Swept) -> set[str]:
    """The fields of `decode` that another swept analysis lacks."""
    return swept_class("decode").model_fields.keys() - swept_class(analysis).model_fields.keys()


class _ScoredPoint(NamedTuple):
    row: dict[str, Any]
    curve: pd.DataFrame | None  # of a time course
    entry: Entry


def run_sweep(
    request: Sweep,
    context: Context,
    reduce: Callable[[Result[Sweep], list[Entry], bool], Result[Any]] | None = None,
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
    reduce : callable, optional
        Makes the Result of an analysis that is built on the sweep. It is given the sweep's Result with no
        findings, an Entry for each row of `points`, and whether the work is finished.
    on_point : callable, optional
        Is given each point and its whole Result.
    split_blocks : bool
        Whether a session's passive and behaving blocks are scored apart.

    Returns
    -------
    Result
        Without `reduce`, it has the tables `means` and `points`; `curves` for time courses; and `anova` and
        `follow_ups` where two factors can be tested.
    """
    sweep_grids.check_grids(request.grids, len(chosen_sources(request, context)), request.subsets)
    run, swept = StudyRun(request, context), swept_class(request.of)
    settings, notes = _possible_settings(request)
    columns_of = sweep_grids.setting_columns(settings, request.factors)
    names = {repr(setting): setting_words(swept, setting) for setting in settings}
    value_names = {
        name: {
            sweeping.value_text(each[name]): value_words(name, each[name])
            for each in settings
            if name in each
        }
        for name in request.factors
    }
    points = _list_points(run, request, settings, split_blocks)
    if request.of != "decode":
        notes.append(f"Each score is the peak of a {written(request.of)}, and so is optimistic.")
    windows: dict[str, float] = {}  # the defaults that a swept time course took

    def measure(point: Point, result: Result[Any]) -> _ScoredPoint:
        if on_point is not None:
            on_point(point, result)
        columns = {**session_columns(request, point.source), **columns_of(point.setting)}
        curve, score = None, score_of(result)
        if request.of == "timecourse":
            curve = result.table.drop(columns=list(columns), errors="ignore").assign(**columns)
            windows.update(window_ms=result.request.window_ms, step_ms=result.request.step_ms)
        entry = Entry.of(names[repr(point.setting)], point, score)
        return _ScoredPoint({**columns, **score_columns(score)}, curve, entry)

    def summarise(scored: list[_ScoredPoint], is_finished: bool) -> Result[Any]:
        tables, entries = _tables(request, scored, is_finished), [each.entry for each in scored]
        titles = {name: sweeping.title_of(swept, name) for name in request.factors}
        nouns = {name: field_noun(swept, name) for name in request.factors} | {"group": "group"}
        facts = {"titles": titles, "value_names": value_names, "varied": request.factors, "windows": windows}
        result = run.result(tables, notes, **facts, **anova_facts(tables, nouns))
        if reduce is not None:
            return reduce(result, entries, is_finished)
        findings = {"best": best_setting(request, entries, context) if is_finished else UNFINISHED}
        if "curves" in tables:
            findings["curves"] = described(f"the time course at each of {counted(len(settings), 'setting')}")
        findings |= anova_findings(tables, nouns, "" if request.of == "decode" else PEAKS_OBSTACLE)
        return replace(result, notes=[*matching_notes(result.facts), *result.notes], findings=findings)

    needs_only_scores = request.of == "decode" and on_point is None
    return sweep_points(
        run, points, measure, summarise, run_together if needs_only_scores else run_with_subsets
    )


def _possible_settings(request: Sweep) -> tuple[list[dict[str, Any]], list[str]]:
    """The settings whose window holds any time, and a note on the others."""
    every = sweep_grids.settings_of(request.grids)
    settings = [setting for setting in every if sweep_grids.has_time(setting, *request.range_ms)]
    if not settings:
        raise InputError("values: no window of this sweep ends after it starts. Choose other values.")
    skipped = counted(len(every) - len(settings), "setting")
    return settings, [
        f"Skipped {skipped} whose window would not end after it starts."
    ] if every != settings else []


def _list_points(
    run: StudyRun, request: Sweep, settings: Sequence[dict[str, Any]], split_blocks: bool
) -> list[Point]:
    """A point for each session or block, setting and subset of units, matched in size unless told not to."""
    counts = {int(setting[UNIT_COUNT]) for setting in settings if UNIT_COUNT in setting}
    subsets = {}

    def points_of(source: Source, session: Session) -> list[Point]:
        if counts:
            try:
                subsets[source.name] = unit_subsets.draw_subsets(
                    request, request.pool, session, counts, request.subsets, request.seed
                )
            except InputError as error:
                run.log.leave_out(source, error)
                return []
        blocks = run.blocks(source, session) if split_blocks else [source]
        return [point for block in blocks for point in _points(run, request, settings, block)]

    def with_subsets(point: Point) -> list[Point]:
        if UNIT_COUNT not in point.setting:
            return [point]
        return [with_subset(point, ids) for ids in subsets[point.source.name][int(point.setting[UNIT_COUNT])]]

    points = list_points(run, points_of)
    if request.match and request.preset == "none":
        sources = dict.fromkeys(point.source for point in points)
        is_grouped = len({group_of(request, source) for source in sources}) > 1
        draws = FEWEST_DRAWS if counts else draws_for(len(sources))  # subsets average draws too
        points = equalised(run, points, is_grouped, draws, in_units=not counts)
    return [each for point in points for each in with_subsets(point)]


def _points(
    run: StudyRun, request: Sweep, settings: Sequence[dict[str, Any]], source: Source
) -> Iterator[Point]:
    for setting in settings:
        try:
            yield make_point(request, source, child_request(request, source, setting), setting)
        except InputError as error:
            run.log.leave_out(source, error, at=setting_words(swept_class(request.of), setting))


def _tables(request: Sweep, scored: list[_ScoredPoint], is_finished: bool) -> dict[str, pd.DataFrame]:
    points, factors = pd.DataFrame([each.row for each in scored]), request.factors
    interval = partial(bootstrap_interval, seed=request.seed) if UNIT_COUNT in factors else t_interval
    tables = {"means": mean_scores(points, [*factors, "group"], request.metric, interval), "points": points}
    if curves := [each.curve for each in scored if each.curve is not None]:
        tables["curves"] = pd.concat(curves, ignore_index=True)
    crossed = [*factors, "group"] if len(factors) == 1 and points["group"].nunique() > 1 else factors
    if is_finished and len(crossed) == 2 and request.grid_of is None and points["session"].nunique() > 1:
        tables |= anova_tables(points, crossed[0], crossed[1], request.replicate)
    return tables
