"""A score against the values of one or two fields, across the sessions of a study."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import SessionLog
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...features.driven import DRIVEN_MS, driven_units
from ...stats.paired import bootstrap_interval, t_interval
from ...text import counted
from ...work import stage
from ..population.decode import Decode
from ..population.timecourse import Timecourse
from ..units.driven import Driven
from . import sweep_grids, sweeping
from .points import Point, Run, run_apart
from .summaries import anova_tables, mean_scores
from .survey import Survey
from .sweeping import LENGTH, UNIT_COUNT, Settings
from .variants import peak_score, run_together, with_subset

Swept = Literal["decode", "timecourse", "scalespace"]
_FIRST_VARIED = {"decode": LENGTH, "timecourse": "window_ms", "scalespace": "distribution"}
_WITH_SUBSETS: dict[str, Any] = {"when": {"vary": [UNIT_COUNT]}}


def _fields(request: Any, context: Context) -> list[str]:
    return sweeping.offered_fields(request.child(context.study.sources[0], {}), request.kind_swept)


def _choices(name: str, request: Any, context: Context) -> list[Any]:
    field = getattr(request, name)
    return request.from_first_suitable(context, partial(request.usual_values, field)) if field else []


@register
class Sweep(Survey):
    """How the score depends on one or two settings, such as window length, bin, classifier or unit count."""

    analysis = "sweep"
    scope = "any"

    vary: str | None = param(
        None,
        "Vary",
        "A field; or length_ms, the window's length from its start (negative: just before the event, as a "
        "control); or unit_count, the size of random subsets of the units.",
        options=_fields,
        resets=("values",),
        own_words=True,
    )
    values: Settings | None = param(None, "Over", "Its values.", options=partial(_choices, "vary"), free=True)
    second: str | None = param(
        None,
        "And vary",
        "A second field, crossed with the first.",
        options=_fields,
        resets=("second_values",),
        empty="nothing else",
        own_words=True,
    )
    second_values: Settings | None = param(
        None, "Over these", "The second field's values.", options=partial(_choices, "second"), free=True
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
    def kind_swept(self) -> Any:
        return {"decode": Decode, "timecourse": Timecourse}[self.of]

    @property
    def grids(self) -> list[dict[str, Any]]:
        if self.grid_of:
            return list(self.grid_of)
        axes = ((self.vary, self.values), (self.second, self.second_values))
        return [{name: values or () for name, values in axes if name}]

    @property
    def factors(self) -> list[str]:
        return list(dict.fromkeys(name for grid in self.grids for name in grid))

    def scores_one_window(self) -> bool:
        return self.of == "decode"

    def first_setting(self) -> dict[str, Any]:
        return {"features": values[0]} if (values := self.grids[0].get("features")) else {}

    def child(self, source: Source, changes: Mapping[str, Any]) -> Any:
        for name in self.fixed or ():
            sweeping.check_name(self.kind_swept, name, "fixed")
        if self.of == "decode":
            return super().child(source, {**(self.fixed or {}), **changes})
        if self.preset != "none":
            raise InputError("preset: it applies to decode only. Set it to none, or sweep decode.")
        own, kind = type(self).model_fields, self.kind_swept
        shared = {
            name: value for name, value in self if name in kind.model_fields and value != own[name].default
        }
        fields = {"permutations": 0, **shared, **(self.fixed or {}), **self._cleared_by(changes), **changes}
        return kind(**{**fields, "data": source})

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        if request.grid_of is None:
            request = request.filled(vary=_FIRST_VARIED[request.of])
            if request.second == request.vary:
                raise InputError(f"second: {request.vary} is varied already. Choose another field, or none.")
        for name in request.factors:
            sweeping.check_name(request.kind_swept, name, "vary", list(sweeping.TITLES))
        if request.grid_of is None:
            sweeping.check_varied(
                request.child(context.study.sources[0], {}), request.kind_swept, request.factors
            )
        if UNIT_COUNT in request.factors and request.pool is None:
            request = request.replace(pool=request.from_first_suitable(context, request._usual_pool))
        if {request.vary, request.second} == {LENGTH, "bin_ms"} and not (self.values or self.second_values):
            times = request.from_first_suitable(context, partial(sweeping.nested_times, request))
            request = request.replace(
                values=times[str(request.vary)], second_values=times[str(request.second)]
            )
        for name, values in (("vary", "values"), ("second", "second_values")):
            if request.grid_of is None and getattr(request, name) and getattr(request, values) is None:
                if not (usual := _choices(name, request, context)):
                    raise InputError(f"{values}: list the values that {getattr(request, name)} should take.")
                request = request.replace(**{values: sweeping.usual_part(getattr(request, name), usual)})
        return request

    def usual_values(self, name: str, context: Context) -> list[Any]:
        if name == UNIT_COUNT:
            units = len(self._unit_pool(context.session))
            return [count for count in (1, 2, 3, 5, 7, 10, 20, 50, 100, 200, 500, 1000) if count <= units]
        child = self.child(context.study.sources[0], self.first_setting())
        return sweeping.usual_values(child.resolve(context), self.kind_swept, name, context)

    def _usual_pool(self, context: Context) -> str:
        session = context.session
        try:
            return "driven" if len(self.replace(pool="driven")._unit_pool(session)) > 1 else "all"
        except InputError:  # nothing was recorded before the event
            return "all"

    def _unit_pool(self, session: Session) -> np.ndarray:
        selection = self.derive(Driven, label=None, classes=None, split=None, where=None).choose(session)
        if self.pool != "driven":
            return selection.recorded_over(*self.range_ms).unit_ids
        table = driven_units(selection.recorded_over(-DRIVEN_MS, DRIVEN_MS))
        return table["unit"][table["driven"]].to_numpy()

    def settings(self) -> list[dict[str, Any]]:
        return sweep_grids.settings_of(self.grids)

    def window_fields(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The setting, with a window's length put as its start and stop."""
        changes = dict(setting)
        if (length_ms := changes.pop(LENGTH, None)) is not None:
            start_ms = changes.get("start_ms", self.start_ms) if length_ms > 0 else length_ms
            changes.update(start_ms=start_ms, stop_ms=start_ms + abs(length_ms))
        return changes

    def _points(self, source: Source, session: Session) -> Iterator[Point]:
        settings = self.settings()
        if UNIT_COUNT in self.factors:
            pool, most = self._unit_pool(session), max(setting.get(UNIT_COUNT, 0) for setting in settings)
            if len(pool) < most:
                units = counted(len(pool), "driven unit" if self.pool == "driven" else "unit")
                raise InputError(f"it has {units}, fewer than {most}. Ask for fewer, or draw from all units.")
            rng = np.random.default_rng(self.seed)
            orders = [rng.permutation(len(pool)) for _ in range(self.subsets)]
        for setting in settings:
            changes = self.window_fields(setting)
            if (count := changes.pop(UNIT_COUNT, None)) is None:
                yield self.point(source, setting, changes)
                continue
            whole = self.point(source, setting, changes)
            for order in orders:
                yield with_subset(whole, tuple(pool[np.sort(order[: int(count)])].tolist()))

    def compute(self, context: Context) -> Result[Self]:
        return self.sweep(context, lambda result: result)

    def sweep(
        self,
        context: Context,
        reduce: Callable[[Result[Self]], Result[Any]],
        on_point: Callable[[Point, Result[Any]], None] | None = None,
    ) -> Result[Any]:
        """Run a resolved sweep for another analysis, whose `reduce` gets each partial Result too."""
        sweep_grids.check_grids(self.grids, len(self.sources(context)), self.subsets)
        run, points = Run(SessionLog(context.study)), []
        with stage("Reading sessions", 0, 0.05):
            for source, session in self.admitted(context, run):
                # Another analysis has chosen its trials, and wants one result of them.
                blocks = [source] if on_point else run.log.blocks(source, session, self)
                try:
                    points += [point for block in blocks for point in self._points(block, session)]
                except InputError as error:
                    run.log.leave_out(source, error)
        notes = [f"Each score is the peak of a {self.of}, and so is optimistic."] * (self.of != "decode")
        notes += self.unmatched(points)
        cells = sweep_grids.table_cells(self.settings(), self.factors)
        rows: list[dict[str, Any]] = []
        curves: list[pd.DataFrame] = []

        run_points = run_together if self.of == "decode" and on_point is None else run_apart

        def so_far(tested: bool = False) -> Result[Any]:
            return reduce(self._summed_up(run, pd.DataFrame(rows), curves, notes, tested))

        for point, result in self.outcomes(context, run, points, so_far, run_points):
            if on_point is not None:
                on_point(point, result)
            place = {**self.identity(point.source), **cells(point.setting)}
            rows.append({**place, "score": peak_score(result)})
            if self.of == "timecourse":
                own = result.table.drop(columns=[name for name in place if name in result.table])
                curves.append(own.assign(**place))
        return so_far(tested=True)

    def _summed_up(
        self, run: Run, points: pd.DataFrame, curves: list[pd.DataFrame], notes: list[str], tested: bool
    ) -> Result[Self]:
        factors, groups = self.factors, points["group"].nunique()
        interval = partial(bootstrap_interval, seed=self.seed) if UNIT_COUNT in factors else t_interval
        tables = {"means": mean_scores(points, [*factors, "group"], interval), "points": points}
        if curves:
            tables["curves"] = pd.concat(curves, ignore_index=True)
        crossed = [*factors, "group"] if len(factors) == 1 and groups > 1 else factors
        if tested and len(crossed) == 2 and self.grid_of is None and points["session"].nunique() > 1:
            tables |= anova_tables(points, *crossed)
        titles = {name: sweeping.title_of(self.kind_swept, name) for name in factors}
        return run.result(
            self, tables, notes, titles=titles, varied=factors, sessions=points["session"].nunique()
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        tried = [dict(self) | self.window_fields(setting) for setting in self.settings()]
        starts, stops = ([fields[end] for fields in tried] for end in ("start_ms", "stop_ms"))
        widest = self.replace(start_ms=min(starts), stop_ms=max(stops))
        varied = sweep_grids.describe_grids(self.grids, self.kind_swept)
        text = f"{super(Sweep, widest).methods_text(facts)} {varied}"
        if UNIT_COUNT in self.factors:
            subsets = f"{self.subsets} random subsets of {self.pool} units"
            return f"{text} Each count was tried on {subsets}, with a 95% bootstrap interval."
        return text + " Intervals are 95% t intervals over sessions." * (facts.get("sessions", 0) > 1)
