"""How sure each group of units' score is, and whether one group is the best."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...stats.claims import Evidence, winner
from ...stats.finding import Finding
from ...text import counted
from ...wording.columns import noun, value_name
from .findings import evidence_of

_SHARES = ("balanced_accuracy", "accuracy", "roc_auc")


def standard_errors(
    scores: np.ndarray, jackknife: list[np.ndarray], metric: str, tested: np.ndarray
) -> np.ndarray:
    """The standard error of each group's score, over samples of units and of trials.

    Parameters
    ----------
    scores : array [group]
    jackknife : list of arrays [half, part]
        For each group, its score on two halves of the trials, with each part of its units silenced in turn.
    metric : str
    tested : int array [class]
        The numbers of tested trials.

    Returns
    -------
    array [group]
        For a share of trials, the binomial variance plus the units' variance, which is what both halves agree
        on. For other scores, the whole jackknife variance, which holds both and errs on the large side.

    References
    ----------
    Efron and Stein (1981), Annals of Statistics 9, 586–596. Agresti and Coull (1998), The American
    Statistician 52, 119–126.
    """
    deviations = [each - each.mean(axis=1, keepdims=True) for each in jackknife]
    if metric not in _SHARES:
        return np.array([np.linalg.norm(each.mean(axis=0)) for each in deviations])
    trials = tested.sum() if metric == "accuracy" else len(tested) ** 2 / (1 / tested).sum()
    shares = (scores * trials + 2) / (trials + 4)
    of_units = np.array([max(first @ second, 0) for first, second in deviations])
    return np.asarray(np.sqrt(of_units + shares * (1 - shares) / (trials + 4)))


def with_intervals(groups: pd.DataFrame, errors: np.ndarray, parts: np.ndarray, metric: str) -> pd.DataFrame:
    """The groups with `error`, its degrees of `freedom`, and a 95% interval within the metric's range."""
    from scipy.special import stdtrit

    freedom = np.maximum(parts - 1, 1)
    half = stdtrit(freedom, 0.975) * errors
    least = {"r2": None, "peirce": -1, "correlation": -1}.get(metric, 0)
    low, high = (
        (groups["score"] + side).clip(least, None if metric == "information" else 1) for side in (-half, half)
    )
    return groups.assign(low=low, high=high, error=errors, freedom=freedom)


def best_group(groups: pd.DataFrame, column: str, facts: Mapping[str, Any]) -> Finding:
    """The group that beats chance and, by Welch's t, every other; or those that cannot be told apart."""
    ranked = groups.sort_values("score", ascending=False, kind="stable")
    (_, leader), *rivals = ranked.iterrows()
    names = {group: value_name(column, group) for group in ranked["group"]}
    against_rivals = {names[rival["group"]]: Evidence(_difference_p(leader, rival)) for _, rival in rivals}
    scores = " to ".join(dict.fromkeys(f"{score:.2f}" for score in ranked["score"].iloc[[-1, 0]]))
    observed = f"scores {scores} from {counted(facts['matched_units'], 'unit')} each"
    return winner(
        noun(column), names[leader["group"]], evidence_of(facts, leader["p"]), against_rivals, observed
    )


def _difference_p(first: pd.Series, second: pd.Series) -> float:
    from scipy.special import stdtr

    variances, freedom = np.array([[each["error"] ** 2, each["freedom"]] for each in (first, second)]).T
    if not variances.any():
        return 1.0  # no measure of spread, so no evidence
    t = abs(first["score"] - second["score"]) / np.sqrt(variances.sum())
    return float(2 * stdtr(variances.sum() ** 2 / (variances**2 / freedom).sum(), -t))
