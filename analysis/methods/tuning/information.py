"""Fisher information, thresholds and Chernoff distances of groups of units, at matched numbers."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...text import counted, listing
from ...work import advance, stage
from .cells import Cells
from .coding import CodingRequest, resampled_units
from .fisher import chernoff_terms, poisson_fisher, threshold, with_interval
from .gathering import second_labels
from .linear_fisher import linear_fisher_table
from .stimuli import from_axis

_CURVE_POINTS = 121


@register
class Information(CodingRequest):
    """How finely each group of units tells stimuli apart: Fisher information and Chernoff distance."""

    analysis = "information"

    matched_units: int | None = param(
        None,
        "Matched units",
        "Every group is scaled to this many tuned units; by default as many as the smallest has.",
        ge=1,
        le=1_000_000,
        empty="auto",
        place="folded",
    )
    linear_units: int | None = param(
        None,
        "Units per set",
        "How many units, recorded together, linear Fisher information is measured in. "
        "By default half the trials of a stimulus, and at most 20.",
        ge=1,
        le=2000,
        empty="auto",
        place="folded",
    )

    def compute(self, context: Context) -> Result[Self]:
        with stage("Fitting tuning curves", 0, 0.5):
            population = self.fit(context)
        members, notes = population.modelled(self.model)
        size = self.matched_units or min(len(rows) for rows in members.values())
        position, rng = self.position(population), np.random.default_rng(self.seed)
        fisher, chernoff, compared = [], [], {}
        with stage("Resampling units", 0.5, 0.8):
            for index, (group, rows) in enumerate(members.items()):
                advance(index / len(members))
                cells = population.cells(self.model, rows)
                weights = size * resampled_units(population, rows, rng)
                x = np.unique(np.r_[cells.grid(_CURVE_POINTS), position])
                information = weights @ poisson_fisher(cells, x, self.span_ms / 1000)
                compared[group] = information[:, np.searchsorted(x, position)]
                fisher.append(_with_group(group, _fisher(from_axis(x, self.axis), information)))
                distances = self._chernoff(cells, weights, population.responses.stimuli)
                chernoff.append(_with_group(group, distances))
        with stage("Linear Fisher information", 0.8, 1):
            linear, linear_notes = linear_fisher_table(population, self.linear_units, rng)
        linear_notes += self._other_labels(context)
        at_stimulus = _fisher(
            self.coding_facts(position)["stimulus"], np.column_stack(list(compared.values()))
        )
        tables = {
            "fisher": pd.concat(fisher, ignore_index=True),
            "groups": _with_group(list(members), at_stimulus).assign(tuned=list(map(len, members.values()))),
            "ratios": _ratios(compared),
            "linear_fisher": linear,
            "chernoff": pd.concat(chernoff, ignore_index=True),
        }
        facts = {**self.coding_facts(position), "matched_units": size}
        return population.result(tables, [*notes, *linear_notes], facts)

    def _other_labels(self, context: Context) -> list[str]:
        varied = [
            name for name in second_labels(context.session, self.label) if name not in (self.where or {})
        ]
        note = f"Rates are averaged over {listing(varied)}, which linear Fisher information counts as noise."
        return [note] * bool(varied)

    def _chernoff(self, cells: Cells, weights: np.ndarray, stimuli: np.ndarray) -> pd.DataFrame:
        """Resamples keep the whole group's α: the distance is at its maximum there, so it hardly matters."""
        counts = cells.rates_hz(cells.stimuli) * self.span_ms / 1000
        rows = []
        for first in range(len(stimuli) - 1):
            distances = weights @ chernoff_terms(counts[:, [first]], counts[:, first + 1 :])
            rows.append(with_interval(distances))
        firsts, seconds = np.triu_indices(len(stimuli), 1)
        columns = dict(zip(("distance", "low", "high"), np.hstack(rows), strict=True))
        return pd.DataFrame({"first": stimuli[firsts], "second": stimuli[seconds], **columns})

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} Fisher information (T·f′²/f) and Chernoff distance were averaged "
            f"over each group's tuned units and scaled to {counted(facts['matched_units'], 'unit')}. Linear "
            "Fisher information was measured between neighbouring stimuli in disjoint sets of simultaneously "
            "recorded units, and corrected for the bias of finite trials."
        )


def _with_group(group: str | list[str], table: pd.DataFrame) -> pd.DataFrame:
    table.insert(0, "group", group)
    return table


def _fisher(stimuli: np.ndarray | float, information: np.ndarray) -> pd.DataFrame:
    """From [1 + resample, row]."""
    estimate, low, high = with_interval(information)
    table = {"stimulus": stimuli, "information": estimate, "low": low, "high": high}
    bounds = {"threshold": estimate, "threshold_low": high, "threshold_high": low}
    return pd.DataFrame(table | {name: threshold(values) for name, values in bounds.items()})


def _ratios(information: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """For each pair of groups, the larger information over the smaller; the top two come first."""
    ranked = sorted(information, key=lambda group: -information[group][0])
    rows = []
    for larger, smaller in combinations(ranked, 2):
        ratio = information[larger] / np.maximum(information[smaller], 1e-100)
        rows.append((larger, smaller, *with_interval(ratio)))
    return pd.DataFrame(rows, columns=["group", "against", "ratio", "low", "high"])
