"""What the maps show, as sentences with their verdicts, and which unit a page opens on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...errors import InputError
from ...stats.claims import Evidence, all_of, claim
from ...stats.finding import Finding
from ...stats.permutation import ALPHA
from ...text import as_text, counted, joined
from ...wording.columns import noun, span_text
from ...wording.units import unit_text

SIDES = ("", "second_")  # the prefixes of two labels' columns and facts


def asked_row(result: Result[Any], units: pd.DataFrame) -> int | None:
    """The row of `units` that the field `unit` names, if it names any."""
    if result.request.unit is None:
        return None
    names, asked = [as_text(unit) for unit in units["unit"].tolist()], as_text(result.request.unit)
    if asked not in names:
        raise InputError(f"unit: {asked} is not among the units that were mapped. Choose another.")
    return names.index(asked)


def leading_row(units: pd.DataFrame) -> int:
    """The unit with the highest peak, among those with the least p over all units."""
    return int(np.lexsort((-units["peak"], units["p_over_units"].fillna(1)))[0])


def peak_text(unit: pd.Series) -> str:
    """As in "0.87 over 100–300 ms", from a row of the latencies."""
    stop_ms = unit["peak_stop_ms"]
    return f"{unit['peak']:.2f} over {span_text(stop_ms - unit['peak_window_ms'], stop_ms)}"


def _subject(unit: pd.Series, among: int, was_asked: bool) -> str:
    return f"{unit_text(unit['unit'])}{', taken alone,' if was_asked and among > 1 else ''}"


def unit_finding(
    label: object, units: pd.DataFrame, facts: Mapping[str, Any], row: int | None = None
) -> Finding:
    """Whether the unit in this row of the latencies tells the label; with no row, whether any unit does."""
    unit = units.iloc[leading_row(units) if row is None else row]
    evidence = Evidence(unit["p_over_units" if row is None else "p"], facts["obstacle"])
    found = statement = f"{_subject(unit, len(units), row is not None)} tells {noun(label)}"
    is_named = evidence.is_testable
    if row is None and len(units) > 1:
        statement, is_named = f"any of {len(units):,} units tells {noun(label)}", evidence.passes
    lead = "peak" if is_named else f"{unit_text(unit['unit'])} scores up to"
    return claim(statement, evidence, f"{lead} {peak_text(unit)}", found)


def count_findings(label: object, units: pd.DataFrame, facts: Mapping[str, Any]) -> dict[str, Finding]:
    """Whether more units pass on their own than by chance, and the latencies of those that do."""
    passing, total, name = units.dropna(subset="earliest_ms"), counted(len(units), "unit"), noun(label)
    evidence = Evidence(np.nan if facts["count_p"] is None else facts["count_p"], facts["obstacle"])
    share = f"{len(passing):,} of {len(units):,} pass{'es' if len(passing) == 1 else ''} alone"
    peaks = f"peaks of {units['peak'].min():.2f} to {units['peak'].max():.2f} in {total}"
    medians = (
        f"median earliest time {passing['earliest_ms'].median():g} ms, "
        f"smallest window {passing['smallest_window_ms'].median():g} ms"
    )
    timed = f"more units have a latency for {name} than by chance"
    return {
        "count": claim(
            f"more units tell {name} than by chance", evidence, share if evidence.is_testable else peaks
        ),
        "latencies": claim(
            timed,
            evidence,
            medians if evidence.passes else share if evidence.is_testable else "no latencies",
            f"{len(passing):,} of {total} have a latency for {name}",
        ),
    }


def onset_text(row: pd.Series, start_ms: float, side: str = "") -> str:
    """As in "120 ms (105–140 ms)". An onset in the first bin is no latency."""
    onset, low, high = (row[f"{side}onset_{end}ms"] for end in ("", "low_", "high_"))
    return "the range's start or earlier" if onset <= start_ms else f"{onset:g} ms ({span_text(low, high)})"


def two_label_ranking(units: pd.DataFrame, facts: Mapping[str, Any]) -> np.ndarray:
    """The rows in order: first those that tell both labels, then one, and within these the strongest."""
    p = units[[f"{side}p_over_units" for side in SIDES]].fillna(1).to_numpy()
    above = np.array([units[f"{side}peak"] - facts[f"{side}chance"] for side in SIDES])
    tells_both = p.max(axis=1) <= ALPHA
    least_p = np.where(tells_both, 0, p.min(axis=1))
    strength = np.where(tells_both, above.min(axis=0), np.choose(p.argmin(axis=1), above))
    return np.lexsort((-strength, least_p))


def two_label_finding(
    request: Any, units: pd.DataFrame, facts: Mapping[str, Any], row: int, was_asked: bool
) -> Finding:
    """Which of two labels the unit in this row tells. Unless it was asked for, p is corrected over units.

    Two labels that both pass need no correction for each other; one alone has its p doubled.

    References
    ----------
    Hochberg (1988), A sharper Bonferroni procedure for multiple tests of significance, Biometrika 75,
    800–802.
    """
    unit, column = units.iloc[row], "p" if was_asked else "p_over_units"
    labels = dict(zip(SIDES, map(noun, (request.label, request.second_label)), strict=True))
    tests = {side: Evidence(unit[side + column], facts[f"{side}obstacle"]) for side in SIDES}
    told = [side for side in SIDES if tests[side].is_testable] or list(SIDES)
    either, evidence = " or ".join(labels[side] for side in told), all_of(*(tests[side] for side in told))
    if evidence.is_testable and not evidence.passes and len(told) > 1:
        told = [min(told, key=lambda side: tests[side].p)]
        evidence = Evidence.of_permutations(min(1, 2 * tests[told[0]].p), request.permutations, tests=2)
    subject = _subject(unit, len(units), was_asked)
    observed = f"{unit_text(unit['unit'])} scores up to {unit['peak']:.2f} and {unit['second_peak']:.2f}"
    if evidence.passes:
        onsets = joined(onset_text(unit, request.start_ms, side) for side in told)
        observed = f"onset{'s' if len(told) > 1 else ''} at {onsets}"
    found = f"{subject} tells {joined(labels[side] for side in told)}"
    if not was_asked and len(units) > 1:
        subject = f"{subject}, picked from {len(units):,},"
    return claim(f"{subject} tells {either}", evidence, observed, found)


def order_finding(onsets: pd.DataFrame, evidence: Evidence, start_ms: float) -> Finding:
    """Whether one label is signalled before the other, from a table with a row a label."""
    names = [noun(label) for label in onsets["label"]]
    timed = onsets.dropna(subset="onset_ms")
    observed = joined(f"{noun(row['label'])} at {onset_text(row, start_ms)}" for _, row in timed.iterrows())
    early, late = names[::-1] if onsets["onset_ms"].diff().iloc[1] < 0 else names
    return claim(
        f"{joined(names)} differ in onset",
        evidence,
        f"onset of {observed}" if len(timed) else "no onsets",
        f"{early} is signalled before {late}",
    )
