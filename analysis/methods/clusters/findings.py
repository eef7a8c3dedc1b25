"""What is said of clusters, and of their link to drift."""

import numpy as np
import pandas as pd

from ...stats.claims import Evidence, claim
from ...stats.finding import Finding, described
from ...stats.permutation import ALPHA
from ...stats.trends import Statistic
from ...text import counted, spelt
from .profiles import FEWEST_TRIALS, distinct_shapes

_LINKS = {
    "rising": ("clusters differ in their share of rising units", "shares vary by ±{:.0%}"),
    "slopes": ("clusters differ in their mean drift", "{:.0%} of the slopes' variance lies between clusters"),
}


def without_clusters(units: pd.DataFrame) -> dict[str, Finding]:
    """For a session in which fewer than two units respond."""
    responsive = int((units["status"] == "outlier").sum())
    text = f"Responses repeat in {responsive} of {counted(len(units), 'unit')}: too few to cluster"
    return {"clusters": Finding(text, "untestable")}


def cluster_findings(summary: pd.DataFrame, units: int, p: np.ndarray | None) -> dict[str, Finding]:
    """`p` [cluster, cluster] is that of `difference_p`, or None if there are too few trials for it."""
    sizes = _sizes_text(summary["units"], units)
    traces = described(f"Mean time course of {counted(len(summary), 'cluster')}")
    if len(summary) < 2:
        return {"clusters": described(sizes), "traces": traces, "stability": described(sizes)}
    if p is None:
        shapes = apart = Evidence(obstacle=f"shapes cannot be compared on fewer than {FEWEST_TRIALS} trials")
        count = distinct = 0
    else:
        shapes, apart = Evidence(p.min()), Evidence(summary["p"].min())
        count, distinct = distinct_shapes(p <= ALPHA), int((summary["p"] <= ALPHA).sum())
    found = f"{distinct} of {len(summary)} clusters {'differs' if distinct == 1 else 'differ'}"
    found += " in shape from all the others"
    stable = f"{summary['stable'].sum()} stable under resampling" if "stable" in summary else ""
    return {
        "clusters": claim(
            "the clusters differ in response shape",
            shapes,
            sizes,
            f"units have at least {spelt(count, 'response shape')}",
        ),
        "traces": traces,
        "stability": claim("any cluster differs in shape from all the others", apart, stable, found),
    }


def _sizes_text(sizes: pd.Series, units: int) -> str:
    clustered = counted(units, "unit")
    if sizes.sum() < units:
        clustered = f"{sizes.sum():,} of {clustered}"
    if len(sizes) < 2:
        return f"{clustered} in one cluster"
    each = f"{sizes.min():,} to {sizes.max():,}" if sizes.min() < sizes.max() else f"{sizes.max():,}"
    return f"{clustered} cut into {len(sizes)} clusters of {each}"


def link_finding(statistic: Statistic, evidence: Evidence, observed: float | None = None) -> Finding:
    statement, amount = _LINKS[statistic]
    return claim(statement, evidence, "" if observed is None else amount.format(observed))
