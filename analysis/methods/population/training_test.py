"""The rule that a transfer counts only where the label is decodable in the trials that train.

Weights fitted to noise can line up with a strong signal in other trials, which permuted labels do not mimic.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.problem.problem import Problem, Scored
from ...decoding.training_noise import HALVINGS
from ...wording.literature import cite


def within_training(request: Any, context: Context, **changes: Any) -> pd.DataFrame:
    """The main table of a `timecourse` or `decode` that tests the trials on which it trains."""
    own = request.replace(test_where=request.train_where, score_label=None, test_beyond=False, **changes)
    return context.run(own).table


def limited_by_training(scored: Scored, request: Any, problem: Problem, context: Context) -> Scored:
    """The scores of a transfer, with no p below that of its window within the training trials."""
    if not problem.facts["is_transfer"] or np.isnan(scored.p).all():
        return scored
    return replace(scored, p=np.maximum(scored.p, within_training(request, context)["p"].to_numpy()))


def describe_training_test(facts: Mapping[str, Any]) -> str:
    """The methods' sentences on the rules for a transfer; empty if they did not apply."""
    if not (noise := describe_training_noise(facts)):
        return ""
    return f"{noise} No window was given a smaller p than it had within the training trials."


def describe_training_noise(facts: Mapping[str, Any]) -> str:
    if not facts.get("is_transfer") or not facts.get("nulls"):
        return ""
    return (
        " To pass, a score also had to allow for its variance over training sets, estimated from "
        f"{HALVINGS} pairs of half samples {cite('McCarthy, 1969')}."
    )
