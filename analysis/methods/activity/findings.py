"""What is said of rates by class, and of drift. A unit's p is corrected over all the units."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from ...core.context import Context
from ...core.sessions import key_text
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding, described
from ...stats.permutation import ALPHA
from ...text import counted
from ...wording.columns import noun
from ...wording.numbers import rounded
from ...wording.units import unit_text


def by_label(label: str | None, facts: Mapping[str, Any]) -> str:
    """The end of a sentence: ", by choice", or nothing if there is one class."""
    return f", by {noun(label)}" if len(facts["classes"]) > 1 else ""


def study_counts(context: Context, used: Collection[str]) -> dict[str, int]:
    """The facts `subjects` and `sessions`, from the names of the sessions that were used."""
    subjects = {key_text(source, "subject") for source in context.study.sources if source.name in used}
    return {"subjects": len(subjects - {""}), "sessions": len(used)}


def rates_finding(units: pd.DataFrame, label: str | None, facts: Mapping[str, Any]) -> Finding:
    """Of all units, from their `p` and the fact `obstacle`."""
    everyone = counted(len(units), "unit")
    if "p" not in units:
        return described(f"Mean rates of {everyone} over {counted(facts['trials'], 'trial')}")
    evidence = Evidence(least_p(units["p"].to_numpy()), facts["obstacle"])
    selective = int((units["p"] <= ALPHA).sum())
    return claim(
        f"the rate of any unit differs with {noun(label)}",
        evidence,
        "" if evidence.is_testable else f"mean rates of {everyone}, by {noun(label)}",
        f"rates differ with {noun(label)} in {'at least ' if selective < len(units) else ''}"
        f"{selective:,} of {everyone}",
    )


def unit_rate_finding(unit: Mapping[Any, Any], label: str | None, facts: Mapping[str, Any]) -> Finding:
    """Of one row of the table of units."""
    whose = f"the rate of {unit_text(unit['unit'])}"
    if "p" not in unit:
        return described(f"{whose} over time")
    evidence = Evidence(unit["p"], facts["obstacle"])
    observed = "" if evidence.is_testable else f"{whose}, by {noun(label)}"
    return claim(f"{whose} differs with {noun(label)}", evidence, observed)


def drift_findings(units: pd.DataFrame, epochs: int) -> dict[str, Finding]:
    slopes, drifts = 100 * units["slope_hz_per_trial"], units["p"] <= ALPHA
    rising, falling = (int((drifts & (sign * slopes > 0)).sum()) for sign in (1, -1))
    return {
        "drift": claim(
            "the rate of any unit rises or falls over the session",
            Evidence(units["p"].min()),
            "",
            f"of {counted(len(units), 'unit')}, {rising:,} {'rises' if rising == 1 else 'rise'} and "
            f"{falling:,} {'falls' if falling == 1 else 'fall'} in rate over the session",
        ),
        "slopes": described(
            f"Slopes run from {rounded(slopes.min(), 2)} to {rounded(slopes.max(), 2)} Hz per 100 trials"
        ),
        "epochs": described(f"Slopes over the whole trial and in {counted(epochs, 'epoch')}"),
    }


def unit_drift_finding(unit: Mapping[Any, Any]) -> Finding:
    """Of one row of the table of units."""
    name, slope = unit_text(unit["unit"]), 100 * unit["slope_hz_per_trial"]
    return claim(
        f"{name} drifts",
        Evidence(unit["p"]),
        f"slope {rounded(slope, 2)} Hz per 100 trials",
        f"{name} {'gains' if slope > 0 else 'loses'} rate over the session",
    )
