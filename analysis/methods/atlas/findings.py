"""What an atlas shows, in sentences."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding
from ...stats.onsets import find_onset
from ...stats.permutation import ALPHA
from ...text import counted, joined
from ...wording.columns import noun
from .fields import ALL_UNITS, AtlasRequest
from .ranking import best_finding
from .rows import LabelAndGroup, exemplars, group_noun, row_names
from .tables import above_chance

_MOST_NAMED = 3


def label_key(label: str) -> str:
    """The name of a label's finding."""
    return f"label: {label}"


def atlas_findings(
    request: AtlasRequest, tables: dict[str, pd.DataFrame], obstacles: dict[str, str]
) -> dict[str, Finding]:
    """`decodable` for the whole atlas, one finding for each label, and `best` if there are rows to rank.

    `obstacles` says, by label, why no session could test it.
    """
    rows = tables["rows"]
    evidence = partial(_evidence, request, obstacles)
    findings = {
        label_key(str(label)): _of_label(request, tables["atlas"], own, evidence(own))
        for label, own in rows.groupby("label", sort=False)
    }
    headline = next(iter(findings.values())) if len(findings) == 1 else _of_all(request, rows, evidence(rows))
    best = best_finding(request, tables)
    return {"decodable": headline, **findings, **({"best": best} if best else {})}


def _evidence(request: AtlasRequest, obstacles: dict[str, str], rows: pd.DataFrame) -> Evidence:
    """That any of these rows is decodable."""
    p = least_p(rows["p"].to_numpy())
    if np.isnan(p) and request.permutations:
        return Evidence(obstacle=obstacles.get(rows["label"].iloc[0], ""))
    return Evidence.of_permutations(p, request.permutations or 0)


def rows_finding(result: Result[Any], rows: list[LabelAndGroup]) -> Finding:
    """What some rows of an atlas show, each given as (label, group). It claims no order among them."""
    table = result.tables["rows"].set_index(["label", "group"], drop=False).loc[rows]
    evidence, labels = _evidence(result.request, result.facts["obstacles"], table), table["label"].unique()
    groups = [group for group in table["group"].unique() if group != ALL_UNITS]
    found = []
    for row, name, p in zip(rows, row_names(rows), table["p"], strict=True):
        if p <= ALPHA:
            found.append((name, _when(result.table, *row)))
    if len(labels) == 1:
        statement = f"{noun(labels[0])} is decodable"
        sentence = (
            f"{statement} in {_timed(found)}" if groups else f"{statement} {_when(result.table, *rows[0])}"
        )
        statement += f" in {' or '.join(groups)}" if groups else ""
    else:
        statement = f"any of these {len(rows)} rows is decodable"
        sentence = f"decodable: {_timed(found)}"
    return claim(statement, evidence, "" if evidence.passes else _peak_text(table), sentence)


def _peak_text(rows: pd.DataFrame) -> str:
    """With its chance level, since an atlas's labels differ in it and its maps are drawn above it."""
    best = rows.iloc[int(np.argmax(above_chance(rows["peak"], rows["chance"])))]
    return f"peak {best['peak']:.2f} (chance {best['chance']:.2f})"


def _timed(found: list[tuple[str, str]]) -> str:
    """Names with their onsets, each onset said once: "V1 and V2 from 80 ms, and PPC from 200 ms"."""
    by_onset: dict[str, list[str]] = {}
    for name, when in found:
        by_onset.setdefault(when, []).append(name)
    parts = [f"{joined(names)} {when}" for when, names in by_onset.items()]
    if 1 < len(parts) < len(found):
        return f"{', '.join(parts[:-1])}, and {parts[-1]}"
    return joined(parts, 4)


def _when(atlas: pd.DataFrame, label: str, group: str) -> str:
    own = atlas[(atlas["label"] == label) & (atlas["group"] == group)]
    return find_onset(own["start_ms"], own["stop_ms"], own["p"]).phrase


def _of_all(request: AtlasRequest, rows: pd.DataFrame, evidence: Evidence) -> Finding:
    found = rows[rows["p"] <= ALPHA]
    labels, groups = found["label"].unique(), rows["group"].nunique()
    sentence = f"{joined(map(noun, labels), 4)} {'is' if len(labels) == 1 else 'are'} decodable"
    if groups > 1:
        share = f"{found['group'].nunique()} of {counted(groups, group_noun(request))}"
        sentence += f" in {share}" if len(labels) == 1 else f", at least one of them in {share}"
    if evidence.passes:
        others = [noun(label) for label in rows["label"].unique() if label not in labels]
        observed = (
            f"no evidence for {joined(others, _MOST_NAMED)}" if others and rows["p"].notna().all() else ""
        )
    else:
        observed = counted(rows["label"].nunique(), "label")
        observed += f" in {counted(groups, group_noun(request))}" if groups > 1 else ""
    return claim("any label is decodable", evidence, observed, sentence)


def _of_label(request: AtlasRequest, atlas: pd.DataFrame, rows: pd.DataFrame, evidence: Evidence) -> Finding:
    label = rows["label"].iloc[0]
    statement, found = f"{noun(label)} is decodable", rows[rows["p"] <= ALPHA]
    when = partial(_when, atlas, label)
    if len(rows) == 1:
        row = rows.iloc[0]
        observed = _peak_text(rows)
        if evidence.passes and row["subjects"] > 1:
            observed += f"; seen in {row['subjects_seen']} of {counted(row['subjects'], 'animal')}"
        return claim(statement, evidence, observed, f"{statement} {when(row['group'])}")
    searched = counted(len(rows), group_noun(request))
    if not evidence.passes:
        return claim(f"{statement} in any of {searched}", evidence, _peak_text(rows))
    sentence = f"{statement} in {len(found)} of {searched}"
    if found["sustained_from_ms"].isna().all():
        sentence += f", in isolated windows only: {joined(found['group'], _MOST_NAMED)}"
    else:
        named = exemplars(found.dropna(subset="sustained_from_ms"), _MOST_NAMED)["group"]
        sentence += ": " if len(named) == len(found) else ", among them "
        sentence += _timed([(group, when(group)) for group in named])
    return claim(statement, evidence, "", sentence)
