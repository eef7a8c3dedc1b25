"""Trial-averaged firing rates."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.fields.rates import bin_param, width_param
from ...core.fields.trials import LabelFields, TrialFields
from ...core.params import param
from ...core.problem.description import describe_nulls
from ...core.problem.reading import unused_time_notes
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials
from ...core.unit_columns import unit_values
from ...core.unit_pool import UnitPool, unit_names
from ...errors import InputError
from ...features.filters import Value
from ...features.normalisation import Normalisation
from ...features.selection import Selection
from ...features.smoothing import Kernel
from ...features.windows import Windows
from ...text import choose_from
from ...wording.literature import cite
from ...work import stage
from .class_rates import (
    Rates,
    Sort,
    check_size,
    class_rates,
    modulation,
    rates_table,
    row_order,
    sorts_on_half,
)
from .findings import rates_finding, unit_rate_finding
from .resolution import default_bin_ms, figure_kernel
from .selective import PARTS, Contrast, corrected_p

_MOST_GROUPS = 100


def _grouping_columns(request: Any, context: Context) -> list[str]:
    sizes = options.study_table(context, "units").drop(columns="unit").nunique()
    return [str(name) for name, size in sizes.items() if 1 < size <= _MOST_GROUPS]


@register
class Psth(TrialFields, LabelFields, Request):
    """Each unit's mean firing rate over time, for each class."""

    analysis = "psth"
    scope = "any"
    label_use = "optional"

    bin_ms: float | None = bin_param("The width of each bin; by default longer where spikes are few.")
    smoothing: Literal["auto", "none", "gaussian", "exponential"] = param(
        "auto",
        "Smoothing",
        "`auto` smooths the figures as far as the spike counts need, and leaves the table unsmoothed. A "
        "Gaussian, or an exponential that spreads spikes only forwards in time, smooths both.",
    )
    smoothing_ms: float = width_param(30)
    normalisation: Normalisation = param(
        "zscore",
        "Heatmap scale",
        "Puts units on one scale: rate over baseline, that minus 1 (change), z-score, or rate over peak. "
        "The table stays in Hz.",
    )
    sort: Sort = param(
        "peak_time",
        "Sort units by",
        "An order taken from the response uses half the trials, and the heatmap shows the other half.",
    )
    by: str | None = param(
        None,
        "Group rows by",
        "A units column, such as area. Units are sorted within each of its values.",
        options=_grouping_columns,
        empty="none",
    )
    unit: Value | None = param(
        None,
        "Unit",
        "The unit whose raster is shown.",
        options=unit_names,
        empty="most selective",
        display=True,
    )
    permutations: int = param(
        99,
        "Permutations",
        "Rearrangements of the labels that test the units' selectivity, for each null; 0 for no test.",
        ge=0,
        le=100_000,
        slider=(0, 99, 199, 499, 999),
        place="folded",
    )

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None, "resolve the request first"
        return Windows.bins(*self.range_ms, self.bin_ms)

    @property
    def kernel(self) -> Kernel:
        """That of the table."""
        return Kernel() if self.smoothing == "auto" else Kernel(self.smoothing, self.smoothing_ms)

    def resolve(self, context: Context) -> Self:
        request = resolve_trials(self, context.session)
        return request if self.bin_ms else request.filled(bin_ms=default_bin_ms(request, context.session))

    def idle_fields(self, context: Context) -> set[str]:
        idle = set() if self.by or _grouping_columns(self, context) else {"by"}
        return idle if self.label else idle | {"permutations"}

    def compute(self, context: Context) -> Result[Any]:
        return _psth(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = (
            f"{describe_trials(self, facts)} Spikes were counted in {self.bin_ms:g} ms bins and averaged "
            f"over trials, with {self.kernel}."
        )
        if (drawn := Kernel(*facts["drawn_kernel"])) and not self.kernel:
            text += f" For display only, rates were smoothed with {drawn}."
        if facts["held_out"]:
            text += " Heatmaps were sorted on alternate trials and show the others."
        if facts.get("nulls"):
            text += (
                " A unit's selectivity was the largest sum of squares between classes of its standardised "
                f"square-root spike counts, over the range and each of up to {PARTS} parts of it. It "
                f"was compared with the largest of any unit {cite('Nichols and Holmes, 2002')} in "
                f"{facts['nulls']} of the labels. {describe_nulls(facts['nulls'], None)}"
            )
        return text


def _psth(request: Psth, context: Context) -> Result[Psth]:
    assert request.bin_ms is not None
    kernel = request.kernel
    if request.smoothing == "auto":
        kernel = figure_kernel(request, context.session, request.bin_ms)
    curves: list[int] = []

    def measure(selection: Selection, notes: list[str]) -> Rates:
        curves.append(len(selection.classes) * len(selection.units))
        check_size(sum(curves), len(request.bins))
        return class_rates(request, kernel, selection, notes)

    with stage("Averaging trials", 0, 0.5):
        pool = UnitPool.gather(request, context, measure)
    # A study that is too large is refused, and not cut short.
    check_size(max(sum(curves), len(pool.classes) * len(pool.unit_ids)), len(request.bins))
    rates = Rates(*map(pool.by_class, zip(*pool.measured, strict=True)))
    units, held_out = (
        _units_table(request, pool),
        any(sorts_on_half(each, request.sort) for each in pool.selections),
    )
    order = row_order(rates.sorting_hz, request.sort) if held_out else np.arange(len(units))
    if request.by is not None:
        order = order[np.argsort(units[request.by].to_numpy(str)[order], kind="stable")]
    facts = pool.facts() | {
        "held_out": held_out,
        "drawn_kernel": [kernel.shape, kernel.width_ms],
        "unit_order": pool.unit_ids[order].tolist(),
    }
    tables = {"rates": rates_table(pool, rates.listed_hz, request.bins, request.label), "units": units}
    arrays = {
        "heatmap": rates.heatmap[:, order].astype(np.float32),
        "drawn_hz": rates.drawn_hz.astype(np.float32),
        "order": order,
    }
    notes = [*pool.notes(), *unused_time_notes(request, request.bins)]
    result = Result(request, tables | pool.tables(), notes, facts, arrays)
    if len(pool.classes) == 1:
        return _with_findings(result, units.assign(selectivity=modulation(rates.drawn_hz)))
    with stage("Testing units", 0.5, 1):
        return _tested(result, pool)


def _tested(result: Result[Psth], pool: UnitPool[Any]) -> Result[Psth]:
    """With each unit's selectivity and its p. The figures are offered before the permutations run."""
    request = result.request
    contrasts = [
        Contrast.measure(each, request.bins, request.permutations, request.seed) for each in pool.selections
    ]
    scores = [contrast.scores(contrast.codes[None])[0] for contrast in contrasts]
    units = result.tables["units"].assign(selectivity=np.concatenate(scores))
    pool.context.publish(lambda: _with_findings(result, units))
    nulls = max((contrast.nulls for contrast in contrasts), key=len)
    facts = result.facts | {"nulls": nulls.describe(), "obstacle": nulls.evidence(1).obstacle}
    return _with_findings(replace(result, facts=facts), units.assign(p=corrected_p(contrasts, scores)))


def _with_findings(result: Result[Psth], units: pd.DataFrame) -> Result[Psth]:
    label, facts = result.request.label, result.facts
    picked = units.iloc[[units["selectivity"].argmax()]].to_dict("records")[0]
    return replace(
        result,
        tables=result.tables | {"units": units},
        facts=facts | {"most_selective": picked["unit"]},
        findings={
            "rates": rates_finding(units, label, facts),
            "unit": unit_rate_finding(picked, label, facts),
        },
    )


def _units_table(request: Psth, pool: UnitPool[Any]) -> pd.DataFrame:
    units = pd.DataFrame({"unit": pool.unit_ids})
    for column in dict.fromkeys(filter(None, ["area", request.by])):
        if (values := unit_values(pool, column)) is not None and column != "unit":
            units[column] = values
        elif column == request.by:
            choices = choose_from(column, _grouping_columns(request, pool.context))
            raise InputError(f"by: the units cannot be grouped by '{column}'. {choices}")
    return units
