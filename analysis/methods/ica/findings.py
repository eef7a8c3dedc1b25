"""What the demixing shows, as sentences with their verdicts, and which condition a page opens on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...errors import InputError
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding
from ...stats.permutation import ALPHA
from ...text import as_text, counted
from ...wording.columns import named, noun

_ABOVE_CHANCE = "demixing removes more dependency than by chance"


def shown_condition(result: Result[Any]) -> int:
    """The row of the condition that was asked for, or else of the most dependent one."""
    removed, asked = result.table["dependency_removed"].to_numpy(), result.request.condition
    names = [as_text(name) for name in result.facts["classes"]]
    row = names.index(as_text(asked)) if as_text(asked) in names else len(names)
    if asked is None or len(removed) <= row < len(names):  # or it is still to come
        return int(np.nanargmax(removed))
    if row == len(names) or np.isnan(removed[row]):
        raise InputError(
            f"condition: nothing was demixed at {named(result.request.label, asked)}. Choose another."
        )
    return row


def dependency_finding(table: pd.DataFrame, facts: Mapping[str, Any]) -> Finding:
    """Whether the rates are dependent in any condition, and in how many."""
    removed, p = table["dependency_removed"].dropna(), table["p_over_conditions"].to_numpy()
    evidence, amount = Evidence(least_p(p), facts["obstacle"]), f"up to {removed.max():z.2f} nats"
    observed = amount if evidence.is_testable else f"demixing removes {amount}"
    if len(removed) == 1:
        return claim(_ABOVE_CHANCE, evidence, observed)
    conditions = counted(len(removed), "condition")
    found = f"{_ABOVE_CHANCE} in {(p <= ALPHA).sum()} of {conditions}"
    return claim(f"{_ABOVE_CHANCE} in any of {conditions}", evidence, observed, found)


def condition_finding(result: Result[Any]) -> Finding:
    """The same for the shown condition, corrected over all that it was picked from."""
    row = shown_condition(result)
    measures, where = result.table.iloc[row], named(result.request.label, result.facts["classes"][row])
    evidence = Evidence(measures["p_over_conditions"], result.facts["obstacle"])
    amount = f"{measures['dependency_removed']:z.2f} nats"
    observed = amount if evidence.is_testable else f"demixing removes {amount} at {where}"
    return claim(f"{_ABOVE_CHANCE} at {where}", evidence, observed)


def separation_finding(label: object, table: pd.DataFrame, facts: Mapping[str, Any]) -> Finding:
    """Whether a unit, or a source of the one shared matrix, tells the conditions apart."""
    shares = table.groupby("kind")["explained"].max().clip(lower=0)
    observed = (
        f"{noun(label)} explains up to {shares['unit']:.0%} of a unit's variance, "
        f"and {shares['source, one matrix']:.0%} of a source's"
    )
    evidence = Evidence(least_p(table["p"].to_numpy()), facts["separation_obstacle"])
    return claim("a unit or source tells the conditions apart", evidence, observed)
