"""What `selectivity` says: how many units are selective, when and where, and which one most."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from ...stats.claims import Evidence, claim, least_p, winner
from ...stats.finding import Finding, described
from ...stats.nulls import Nulls
from ...stats.onsets import find_onset
from ...stats.permutation import ALPHA, permutation_p
from ...text import as_text, counted, joined
from ...wording.columns import noun
from .effects import Measure, strength
from .fields import SelectivityFields
from .shares import EVERY_UNIT
from .significance import BELOW

MEASURE_NAMES = {"auroc": "ROC area", "omega_squared": "ω²", "partial_r2": "partial R²"}


def selective_for(fields: SelectivityFields) -> str:
    """As in "selective for choice beyond contrast"."""
    fixed = dict.fromkeys(map(noun, (*(fields.balance_over or ()), *(fields.covariates or ()))))
    return f"selective for {noun(fields.label)}" + (f" beyond {joined(fixed)}" if fixed else "")


def share_findings(
    fields: SelectivityFields, tables: Mapping[str, pd.DataFrame], nulls: Nulls, pooled: bool
) -> dict[str, Finding]:
    """`selective`, and after a test `onset` and `groups`. `nulls` are a tested session's, if there is one."""
    what = selective_for(fields) + (" in these recordings" if pooled else "")
    statement = f"more units than chance are {what}"
    if not nulls.evidence(1).is_testable:
        return {
            "selective": claim(
                f"any of {counted(len(tables['units']), 'unit')} is {what}", nulls.evidence(1), ""
            )
        }
    overall, groups = tables["groups"].iloc[0], tables["groups"].iloc[1:]
    count = f"{overall['selective']:,} of {counted(overall['units'], 'unit')}"
    chance, evidence = overall["chance"] * overall["units"], nulls.evidence(overall["p"])
    by_chance = f"chance gives {chance:,.{int(chance < 10)}f}"
    found = f"{count} {'is' if overall['selective'] == 1 else 'are'} {what}"
    observed = by_chance if evidence.passes else f"{count}, where {by_chance}"
    findings = {"selective": claim(statement, evidence, observed, found)}

    curve = tables["shares"][tables["shares"]["group"] == EVERY_UNIT]
    if len(curve) > 1:
        onset = find_onset(curve["start_ms"], curve["stop_ms"], curve["p"])
        findings["onset"] = claim(
            "more units than chance are selective in any one window",
            nulls.evidence(least_p(curve["p"].to_numpy())),
            f"peak {100 * curve['share'].max():.1f}%".replace(".0%", "%"),
            f"more units than chance are selective {onset.phrase}",
        )
    if len(groups):
        kind, passing = noun(fields.by), groups["group"][groups["p"] <= ALPHA].tolist()
        findings["groups"] = claim(
            f"more units than chance are selective in any one {kind}",
            nulls.evidence(least_p(groups["p"].to_numpy())),
            "",
            f"more units than chance are selective in {len(passing)} of {counted(len(groups), kind)}"
            + (f": {joined(passing)}" if len(passing) <= 6 and len(passing) < len(groups) else ""),
        )
    return findings


def best_unit(
    units: pd.DataFrame,
    measure: Measure,
    statistic: np.ndarray,
    jackknife: np.ndarray,
    maxima: Sequence[np.ndarray],
    nulls: Nulls,
) -> Finding:
    """The most selective unit, if it beats chance over all units and windows, and every other unit.

    `statistic` [unit] is NaN for an untested unit. `jackknife` [unit, stretch] is the measure with each
    stretch of trials left out. `maxima` holds each tested session's largest statistics [null, permutation].
    """
    from scipy.special import stdtr

    values = units[measure].to_numpy()
    order = np.argsort(-strength(measure, values), kind="stable")
    name = MEASURE_NAMES[measure]
    observed = (
        f"{name} {values.min():.2f} to {values.max():.2f}" if len(values) > 1 else f"{name} {values[0]:.2f}"
    )
    if not nulls.evidence(1).is_testable:
        return claim("one unit is the most selective", nulls.evidence(1), observed)
    order = order[~np.isnan(statistic[order])]
    leader, rivals = order[0], order[1:]
    p = max(float(permutation_p(BELOW * statistic[leader], null)) for null in reduce(np.maximum, maxima))
    if p > ALPHA:
        return claim("one unit is the most selective", nulls.evidence(p), observed)

    stretches = jackknife.shape[1]
    # Signs are kept as on all trials, or a weak unit's spread would fold over at 0.5.
    signed = jackknife * (np.where(values < 0.5, -1, 1)[:, None] if measure == "auroc" else 1)
    error = np.sqrt((stretches - 1) * (signed[leader] - signed[rivals]).var(axis=1))
    lead = strength(measure, values[leader]) - strength(measure, values[rivals])
    rival_p = np.nan_to_num(2 * stdtr(stretches - 1, -lead / error.clip(1e-12)), nan=1)
    names = [as_text(unit) for unit in units["unit"].tolist()]
    names = [f"unit {name}" if name.isdecimal() else name for name in names]
    against = {names[rival]: Evidence(own) for rival, own in zip(rivals, rival_p, strict=True)}
    found = f"the most selective unit is {names[leader].removeprefix('unit ')}"
    return winner("unit", names[leader], nulls.evidence(p), against, observed, found)


def versus_finding(fields: SelectivityFields, table: pd.DataFrame) -> Finding:
    """A count, which claims no relation between the two labels."""
    first, second = noun(fields.label), noun(fields.versus)
    if table[["p", "versus_p"]].isna().all().any():
        return described(f"selectivity for {first} and for {second}, in {counted(len(table), 'unit')}")
    one, other = table["p"] <= ALPHA, table["versus_p"] <= ALPHA
    return described(
        f"of {counted(len(table), 'unit')}, {(one & ~other).sum():,} pass for {first} alone, "
        f"{(other & ~one).sum():,} for {second} alone and {(one & other).sum():,} for both"
    )
