"""The permutation test between clusters of task activity and drift."""

from collections.abc import Mapping
from itertools import product
from typing import Any, Self, get_args

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.whole_trial import require_order
from ...data.session import Session, find_column
from ...stats.claims import Evidence
from ...stats.permutation import ALPHA, permutation_p
from ...stats.trends import LinkTest, Statistic, associate
from ...text import counted
from ...wording.literature import cite
from .clusters import Clusters
from .fields import ClusteringRequest, describe_clustering, resolve_clustering
from .findings import link_finding

_COLUMNS = ["statistic", "shuffled", "observed", "p"]


@register
class Association(ClusteringRequest):
    """Whether units that behave alike within a trial also drift alike over the session."""

    analysis = "association"

    permutations: int = param(
        10_000,
        "Permutations",
        "How often the slopes are shuffled among the clusters.",
        ge=1,
        le=1_000_000,
        slider=(1000, 10_000, 100_000),
    )
    electrode: str | None = param(
        None,
        "Electrode",
        "The units column that says which share an electrode; `electrode` or `channel`, if there is one.",
        options=options.unit_columns,
    )

    def resolve(self, context: Context) -> Self:
        require_order(context.session)
        columns = {column.casefold(): column for column in context.session.units.columns}
        return resolve_clustering(self, context).filled(
            electrode=columns.get("electrode", columns.get("channel"))
        )

    def compute(self, context: Context) -> Result[Any]:
        return _test_clusters(self, context.session, context.run(self.recast(Clusters, resamples=0)))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        if not facts["tested"]:
            return describe_clustering(self, facts)
        whole = ", and of whole electrodes with equally many units" if facts["by_electrode"] else ""
        return (
            f"{describe_clustering(self, facts)} Drift is the least-squares slope of a unit's rate over "
            "trial number. The standard deviation over clusters of their share of rising units, and the "
            "share of the slopes' variance that lies between clusters, were each compared with "
            f"{self.permutations:,} permutations of units{whole} {cite('Phipson and Smyth, 2010')}."
            + (" The findings rest on the permutations of electrodes." if whole else "")
        )


def _test_clusters(
    request: Association, session: Session, clustered: Result[Clusters]
) -> Result[Association]:
    units = (
        clustered.table.query("status == 'member'")
        .drop(columns=["status", "nearest"], errors="ignore")
        .reset_index(drop=True)
    )
    units = units.astype({"cluster": np.int64})
    if not 1 < clustered.facts["clusters"] < len(units):
        return _untestable(request, units, clustered)
    electrodes, notes = _electrode_codes(session, request.electrode, units["unit"])
    shuffles = {"units": None} if electrodes is None else {"electrodes": electrodes, "units": None}
    clusters, slopes = units["cluster"].to_numpy(), units["slope_hz_per_trial"].to_numpy()
    rng, rows, nulls, findings = np.random.default_rng(request.seed), [], [], {}
    for shuffled, statistic in product(shuffles, get_args(Statistic)):
        test = associate(clusters, slopes, statistic, request.permutations, rng, shuffles[shuffled])
        rows.append((statistic, shuffled, test.observed, test.p))
        nulls.append(test.nulls)
        if statistic not in findings:
            findings[statistic] = link_finding(statistic, _evidence(test), test.observed)
    tests = pd.DataFrame(rows, columns=_COLUMNS)
    return Result(
        request,
        {"tests": tests, "units": units, "clusters": clustered.tables["clusters"]},
        [*clustered.notes, *notes],
        {**clustered.facts, "by_electrode": electrodes is not None, "tested": True},
        {"nulls": np.array(nulls, np.float32)},
        findings,
    )


def _evidence(test: LinkTest) -> Evidence:
    """No test, if even the most extreme shuffle would not have passed."""
    if not (evidence := Evidence.of_permutations(test.p, len(test.nulls))).is_testable:
        return evidence
    if permutation_p(max(test.observed, test.nulls.max()), test.nulls, tolerance=1e-12) > ALPHA:
        return Evidence(obstacle="these units cannot be rearranged in enough ways")
    return evidence


def _untestable(
    request: Association, units: pd.DataFrame, clustered: Result[Clusters]
) -> Result[Association]:
    clusters = counted(clustered.facts["clusters"], "cluster")
    evidence = Evidence(obstacle=f"{clusters} of {counted(len(units), 'unit')} in all allow no test")
    tests = pd.DataFrame(columns=_COLUMNS).astype(dict(zip(_COLUMNS, (str, str, float, float), strict=True)))
    return Result(
        request,
        {"tests": tests, "units": units, "clusters": clustered.tables["clusters"]},
        clustered.notes,
        {**clustered.facts, "tested": False},
        findings={statistic: link_finding(statistic, evidence) for statistic in get_args(Statistic)},
    )


def _electrode_codes(
    session: Session, electrode: str | None, ids: pd.Series
) -> tuple[np.ndarray | None, list[str]]:
    """Each unit's electrode as an integer, if any is shared. A unit with none is on one of its own."""
    if electrode is None:
        return None, ["No units column names an electrode, so units are taken to be independent."]
    column = session.units[find_column(session.units, electrode, "electrode")]
    codes = pd.factorize(column.iloc[pd.Index(session.units["unit"]).get_indexer(ids)])[0]
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    sizes = np.unique(codes, return_counts=True)[1]
    if sizes.max() == 1:
        return None, [f"No two units share a value of {electrode}, so units are shuffled singly."]
    unpaired = int((np.bincount(sizes) == 1).sum())
    if not unpaired:
        return codes, []
    amount = counted(unpaired, "electrode")
    return codes, [f"With no other electrode of equally many units, {amount} stayed in place."]
