"""Which single units tell a label's classes apart, and when."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from ...core import options
from ...core.context import Context
from ...core.fields.folds import PERMUTATIONS
from ...core.params import param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.sessions import from_first_suitable
from ...core.trials import resolve_trials
from ...data.session import find_column
from ...errors import InputError
from ...features.defaults import round_duration_ms
from .description import describe_selectivity, measure_text
from .fields import SelectivityFields
from .findings import versus_finding
from .gathering import measure_selectivity


@register
class Selectivity(SelectivityFields, Request):
    """Which units tell the classes apart, and when: ROC area, choice probability or a linear model."""

    analysis = "selectivity"
    scope = "any"

    order: Literal["selectivity", "table"] = param(
        "selectivity",
        "Order of units",
        "By selectivity on half of the trials, showing the other half; or as in the table, on all trials.",
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        request = from_first_suitable(self, context, self._with_windows)
        if request.versus == request.label:
            raise InputError(f"versus: {request.label} is the label itself. Choose another.")
        units = options.study_table(context, "units")
        if request.unit_column:
            request = request.replace(by=find_column(units, request.unit_column, "by"))
        # Slow sessions may not be in the table yet, so a study's areas are taken to vary.
        has_areas = "area" in units and (len(context.study.sources) > 1 or units["area"].nunique() > 1)
        return request.filled(permutations=PERMUTATIONS, by="area" if has_areas else "none")

    def _with_windows(self, context: Context) -> Self:
        session = context.session
        if session.activity is None:
            raise InputError(
                f"{session.name} has LFP but no spikes, and so no single units. Choose other data."
            )
        request = resolve_trials(self, session)
        if request.stop_event is not None:
            return request.replace(window_ms=None, step_ms=None)
        window_ms = request.window_ms or round_duration_ms(session, min(request.span_ms / 8, 200))
        step_ms = round_duration_ms(
            session, max(min(window_ms / 2, request.span_ms / 50), request.span_ms / 80)
        )
        return request.filled(window_ms=window_ms, step_ms=step_ms)

    def idle_fields(self, context: Context) -> set[str]:
        idle = {"window_ms", "step_ms", "stop_ms"} if self.stop_event else set()
        if len(context.study.sources) == 1:
            idle.add("sessions")
        if not options.unit_columns(self, context):
            idle.add("by")
        return idle

    def compute(self, context: Context) -> Result[Any]:
        return _with_second_label(self, context) if self.versus else measure_selectivity(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_selectivity(self, facts)


def _with_second_label(request: Selectivity, context: Context) -> Result[Selectivity]:
    """Where the second label is held fixed for the first, the first is held fixed for the second."""
    alone = request.replace(versus=None)
    swapped = {
        field: [request.label if name == request.versus else name for name in names]
        for field, names in (("balance_over", request.balance_over), ("covariates", request.covariates))
        if names
    }
    first = context.run(alone)
    try:
        second = context.run(alone.replace(label=request.versus, classes=None, split=None, **swapped))
    except InputError as error:
        raise InputError(f"versus: {str(error).removeprefix('label: ')}") from None
    measures = first.facts["measure"], second.facts["measure"]
    other = second.tables["units"].set_index("unit")[[measures[1], "p"]].add_prefix("versus_")
    table = first.tables["units"][["unit", measures[0], "p"]].join(other, on="unit", how="inner")
    facts = {"versus_measure": measures[1], "versus_methods": measure_text(second.request, second.facts)}
    return replace(
        first,
        request=request,
        tables={**first.tables, "versus": table.reset_index(drop=True)},
        notes=[
            *first.notes,
            *(f"For {request.versus}: {note}" for note in second.notes if note not in first.notes),
        ],
        facts={**first.facts, **facts},
        findings={**first.findings, "versus": versus_finding(request, table)},
    )
