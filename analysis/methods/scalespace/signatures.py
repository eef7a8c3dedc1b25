"""Two labels' scale-space maps for the same units, and how their signatures combine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import Values, param
from ...core.registry import register
from ...core.result import Result
from ...data.session import find_column
from ...errors import InputError
from ...features.defaults import default_label
from ...features.filters import Value
from ...work import stage
from .fields import LatencyFields, MapRequest, resolve_map
from .scalespace import ScaleSpace
from .summaries import SIGNATURES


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

    def compute(self, context: Context) -> Result[Any]:
        first = self.recast(ScaleSpace)
        requests = first, first.replace(label=self.second_label, classes=self.second_classes, split=None)
        with stage(None, 0, 0):
            context.publish(
                lambda: _combine(self, *(context.run(one.replace(permutations=0)) for one in requests))
            )
        results = []
        for index, request in enumerate(requests):
            with stage(None, index / 2, (index + 1) / 2):
                results.append(context.run(request))
        return _combine(self, *results)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{self.recast(ScaleSpace).methods_text(facts)} Maps were made for {self.label} and for "
            f"{self.second_label}. A significant map of the first was typed by its time course (gradual "
            "decay, sharp fall, sustained or rising), and one of the second as present."
        )


def _combine(
    request: Signatures, first: Result[ScaleSpace], second: Result[ScaleSpace]
) -> Result[Signatures]:
    first_units, second_units = first.tables["latencies"], second.tables["latencies"]
    # In the paper the second label's information comes late and slowly, so its shape is not typed.
    significant = second_units["signature"].isin(SIGNATURES[:-1])
    second_units = second_units.assign(signature=second_units["signature"].mask(significant, "present"))
    columns = ["signature", "peak", "p", "earliest_ms", "smallest_window_ms"]
    units = first_units[["unit", *columns]].merge(
        second_units.set_index("unit")[columns].add_prefix("second_").reset_index(), on="unit"
    )
    if units.empty:
        raise InputError("No unit was recorded on enough trials of both labels. Choose other labels.")
    combinations = units.value_counts(["signature", "second_signature"]).rename("units").reset_index()

    def stacked(*tables: pd.DataFrame) -> pd.DataFrame:
        labels = (request.label, request.second_label)
        both = pd.concat([table.assign(label=label) for table, label in zip(tables, labels, strict=True)])
        return both[both["unit"].isin(units["unit"])].reset_index(drop=True)

    tables = {
        "signatures": units,
        "combinations": combinations.assign(share=combinations["units"] / len(units)),
        "latencies": stacked(first_units, second_units),
        "maps": stacked(first.table, second.table),
    }
    notes = [
        *first.notes,
        *(f"{request.second_label}: {note}" for note in second.notes if note not in first.notes),
    ]
    facts = {**first.facts, "units": len(units), "second_chance": second.facts["chance"]}
    return Result(request, tables, notes, facts)
