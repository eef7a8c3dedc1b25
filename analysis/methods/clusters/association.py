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
from ...errors import InputError
from ...stats.trends import Statistic, associate
from ...text import counted
from .clusters import Clusters
from .fields import ClusteringRequest, describe_clustering, resolve_clustering


@register
class Association(ClusteringRequest):
    """Whether units that behave alike within a trial also drift alike over the session."""

    analysis = "association"

    permutations: int = param(
        10_000,
        "Permutations",
        "How often the slopes are shuffled among the clusters.",
        ge=19,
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
        whole = ", and of whole electrodes with equally many units" if facts["by_electrode"] else ""
        return (
            f"{describe_clustering(self, facts)} Drift is the least-squares slope of a unit's rate over "
            "trial number. The standard deviation over clusters of their share of rising units, and the "
            "share of the slopes' variance that lies between clusters, were each compared with "
            f"{self.permutations:,} permutations of units{whole}."
        )


def _test_clusters(
    request: Association, session: Session, clustered: Result[Clusters]
) -> Result[Association]:
    units = clustered.table.query("status == 'member'").drop(columns="status").reset_index(drop=True)
    if not 1 < clustered.facts["clusters"] < len(units):
        raise InputError(
            "clusters: the test needs at least two clusters, and more units than clusters. "
            "Change the number of clusters, the cut or the branches."
        )
    electrodes, notes = _electrode_codes(session, request.electrode, units["unit"])
    shuffles = {"units": None} if electrodes is None else {"electrodes": electrodes, "units": None}
    clusters, slopes = units["cluster"].to_numpy(), units["slope_hz_per_trial"].to_numpy()
    rng, rows, nulls = np.random.default_rng(request.seed), [], []
    for shuffled, statistic in product(shuffles, get_args(Statistic)):
        test = associate(clusters, slopes, statistic, request.permutations, rng, shuffles[shuffled])
        rows.append((statistic, shuffled, test.observed, test.p))
        nulls.append(test.nulls)
    tests = pd.DataFrame(rows, columns=["statistic", "shuffled", "observed", "p"])
    return Result(
        request,
        {"tests": tests, "units": units, "clusters": clustered.tables["clusters"]},
        [*clustered.notes, *notes],
        {**clustered.facts, "by_electrode": electrodes is not None},
        {"nulls": np.array(nulls, np.float32)},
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
