"""Two labels' scale-space maps for the same units, and how their signatures combine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import Values, param
from ...core.registry import register
from ...core.result import Result
from ...core.trials import select_trials
from ...data.session import Session, find_column
from ...errors import InputError
from ...features.defaults import default_label
from ...features.filters import Value
from ...stats.claims import Evidence
from ...wording.columns import noun
from ...wording.literature import cite
from ...work import stage
from .contrast import SIGNATURES, contrast_bins
from .fields import LatencyFields, MapRequest, idle_map_fields, resolve_map
from .findings import order_finding, two_label_finding, two_label_ranking
from .onsets import ONSET_COLUMNS, RESAMPLES, Onsets, order_p
from .scalespace import ScaleSpace


@register
class Signatures(LatencyFields, MapRequest):
    """When each unit tells of one label and when of a second, such as a local pattern and its context."""

    analysis = "signatures"

    second_label: str | None = param(
        None,
        "Second label",
        "The label to set beside the first. A measurement is split at its median.",
        options=options.labels,
    )
    second_classes: Values | None = param(
        None, "Second label's classes", "Its values to keep; all by default.", place="folded"
    )
    combination: tuple[Value, Value] | None = param(
        None,
        "Combination",
        "The two signatures whose units are listed; all units by default.",
        place="hidden",
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = resolve_map(self, session)
        first = find_column(session.trials, request.label or "", "label")
        others = replace(session, trials=session.trials.drop(columns=first))
        second = request.second_label or default_label(others)
        if second is None:
            raise InputError(
                f"second_label: {session.name} has no label besides '{first}' that varies. Add one to its "
                "trials table, or see the one label's signatures on the Scale-space page."
            )
        if find_column(session.trials, second, "second_label") == first:
            raise InputError(f"second_label: '{second}' is the first label too. Choose another.")
        return request.filled(second_label=second)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_map_fields(self, context)

    def compute(self, context: Context) -> Result[Any]:
        first = self.recast(ScaleSpace)
        requests = first, first.replace(label=self.second_label, classes=self.second_classes, split=None)
        with stage(None, 0, 0):
            context.publish(
                lambda: _combine(
                    self, context.session, *(context.run(one.replace(permutations=0)) for one in requests)
                )
            )
        results = []
        for index, request in enumerate(requests):
            with stage(None, index / 2, (index + 1) / 2):
                results.append(context.run(request))
        return _combine(self, context.session, *results)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        test = f"with {facts['second_nulls']}" if facts["second_nulls"] else "without a test"
        text = (
            f"{self.recast(ScaleSpace).methods_text(facts)} The same maps were made for "
            f"{noun(self.second_label)} ({len(facts['second_classes'])} classes, "
            f"{facts['second_trials']:,} trials), {test}."
        )
        if facts["obstacle"] and facts["second_obstacle"]:
            return text
        return (
            f"{text} Its signature was present if its map was significant. A unit's tests were corrected "
            f"over the two labels {cite('Hochberg, 1988')}. A significant unit's onset was the start of the "
            f"run of {facts['onset_bin_ms']:g} ms bins over which the classes' mean counts differed most "
            "(χ²), and a label's onset the start with the largest χ² summed over those units. The 95% "
            f"intervals came from {RESAMPLES} bootstrap resamples of the trials, and for a label of the "
            f"units too {cite('Efron and Tibshirani, 1993')}, and were widened by a bin. The same resamples "
            "tested whether the labels' onsets lay more than a bin apart."
        )


def _onsets(maps: Result[ScaleSpace], session: Session, index: int) -> tuple[Onsets, pd.DataFrame]:
    """The onsets of a label's significant units, and its latencies with them. `index` numbers the label."""
    request, units = maps.request, maps.tables["latencies"]
    selection = select_trials(request, session)
    significant = units.loc[units["signature"].isin(SIGNATURES[:-1]), "unit"]
    is_used, bins = (
        pd.Index(selection.unit_ids).isin(significant),
        contrast_bins(selection, *request.range_ms),
    )
    onsets = Onsets.of(selection, is_used, bins, [request.seed, index])
    # Both list the units in the selection's order.
    return onsets, units.join(onsets.table(onsets.each_ms).set_axis(significant.index))


def _order_evidence(results: list[Result[ScaleSpace]], onsets: list[Onsets], untold: list[str]) -> Evidence:
    if obstacle := next(filter(None, (each.facts["obstacle"] for each in results)), ""):
        return Evidence(obstacle=obstacle)
    return (
        Evidence(obstacle=f"the units were not shown to tell {' or '.join(untold)}")
        if untold
        else Evidence(order_p(*onsets))
    )


def _is_told(maps: Result[ScaleSpace]) -> bool:
    """Whether the label's significant units are more than what noise lets through."""
    return any(
        maps.findings[name].verdict == "supported" for name in maps.findings.keys() & {"decodable", "count"}
    )


def _combine(
    request: Signatures, session: Session, first: Result[ScaleSpace], second: Result[ScaleSpace]
) -> Result[Signatures]:
    labels, results = (request.label, request.second_label), [first, second]
    with stage("Finding the onsets", 1, 1):
        first_onsets, first_units = _onsets(first, session, 0)
        second_onsets, second_units = _onsets(second, session, 1)
    # In the paper the second label's information comes late and slowly, so its shape is not typed.
    significant = second_units["signature"].isin(SIGNATURES[:-1])
    second_units = second_units.assign(signature=second_units["signature"].mask(significant, "present"))
    columns = ["signature", "peak", "p", "p_over_units", "earliest_ms", "smallest_window_ms", *ONSET_COLUMNS]
    units = first_units[["unit", *columns]].merge(
        second_units.set_index("unit")[columns].add_prefix("second_").reset_index(), on="unit"
    )
    if units.empty:
        raise InputError("No unit was recorded on enough trials of both labels. Choose other labels.")
    combinations = units.value_counts(["signature", "second_signature"]).rename("units").reset_index()

    def stacked(*tables: pd.DataFrame) -> pd.DataFrame:
        both = pd.concat([table.assign(label=label) for table, label in zip(tables, labels, strict=True)])
        return both[both["unit"].isin(units["unit"])].reset_index(drop=True)

    onsets, is_told = [first_onsets, second_onsets], np.array(list(map(_is_told, results)))
    pooled = first_onsets.table(np.where(is_told[:, None], [each.pooled_ms for each in onsets], np.nan))
    tables = {
        "signatures": units,
        "combinations": combinations.assign(share=combinations["units"] / len(units)),
        "latencies": stacked(first_units, second_units),
        "maps": stacked(first.table, second.table),
        "onsets": pd.DataFrame({"label": labels, "units": [len(each.each_ms) for each in onsets]}).join(
            pooled
        ),
    }
    notes = [
        *first.notes,
        *(f"{request.second_label}: {note}" for note in second.notes if note not in first.notes),
    ]
    facts = {
        **first.facts,
        "units": len(units),
        "onset_bin_ms": first_onsets.bin_ms,
        **{
            f"second_{name}": second.facts[name]
            for name in ("chance", "obstacle", "nulls", "classes", "trials")
        },
    }
    untold = [noun(label) for label, told in zip(labels, is_told, strict=True) if not told]
    findings = {
        "decodable": two_label_finding(request, units, facts, two_label_ranking(units, facts)[0], False),
        "order": order_finding(
            tables["onsets"], _order_evidence(results, onsets, untold), request.range_ms[0]
        ),
        "best": first.findings["best"],
        "second_best": second.findings["best"],
    }
    return Result(request, tables, notes, facts, findings=findings)
