"""What an atlas shows, in sentences."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...errors import InputError
from ...stats.claims import Evidence, claim, least_p, winner
from ...stats.corrections import holm
from ...stats.finding import UNFINISHED, Finding
from ...stats.onsets import find_onset
from ...stats.permutation import ALPHA
from ...text import counted, joined
from ...wording.columns import noun
from .comparison import FEWEST_SUBJECTS, Contrast, after_event, contrast
from .fields import ALL_UNITS, AtlasRequest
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

    def evidence(of_rows: pd.DataFrame) -> Evidence:
        p = least_p(of_rows["p"].to_numpy())
        if np.isnan(p) and request.permutations:
            return Evidence(obstacle=obstacles[of_rows["label"].iloc[0]])
        return Evidence.of_permutations(p, request.permutations or 0)

    findings = {
        label_key(str(label)): _of_label(request, tables["atlas"], own, evidence(own))
        for label, own in rows.groupby("label", sort=False)
    }
    headline = next(iter(findings.values())) if len(findings) == 1 else _of_all(request, rows, evidence(rows))
    best = _best(request, tables)
    return {"decodable": headline, **findings, **({"best": best} if best else {})}


def group_noun(request: AtlasRequest) -> str:
    """What a label's rows are: "area"."""
    return "group" if request.split_by else noun(request.unit_column or "group")


def _of_all(request: AtlasRequest, rows: pd.DataFrame, evidence: Evidence) -> Finding:
    found = rows[rows["p"] <= ALPHA]
    labels, groups = found["label"].unique(), rows["group"].nunique()
    sentence = f"{joined(map(noun, labels), 4)} {'is' if len(labels) == 1 else 'are'} decodable"
    if groups > 1:
        sentence += f" in {found['group'].nunique()} of {counted(groups, group_noun(request))}"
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

    def when(group: str) -> str:
        own = atlas[(atlas["label"] == label) & (atlas["group"] == group)]
        return find_onset(own["start_ms"], own["stop_ms"], own["p"]).phrase

    if len(rows) == 1:
        row = rows.iloc[0]
        observed = f"peak {row['peak']:.2f}"
        if evidence.passes and row["subjects"] > 1:
            observed += f"; seen in {row['subjects_seen']} of {counted(row['subjects'], 'animal')}"
        return claim(statement, evidence, observed, f"{statement} {when(row['group'])}")
    searched = counted(len(rows), group_noun(request))
    if not evidence.passes:
        return claim(f"{statement} in any of {searched}", evidence, f"peak {rows['peak'].max():.2f}")
    sentence = f"{statement} in {len(found)} of {searched}"
    sustained = ordered(found, "onset").dropna(subset="sustained_from_ms")
    if sustained.empty:
        sentence += f", in isolated windows only: {joined(found['group'], _MOST_NAMED)}"
        return claim(statement, evidence, "", sentence)
    if len(found) > len(sustained) or len(found) > _MOST_NAMED:
        # Among many, those that most animals show say more than those that one session shows early.
        sustained = sustained.sort_values("subjects_seen", ascending=False, kind="stable")
        sustained, sentence = ordered(sustained.head(_MOST_NAMED), "onset"), f"{sentence}, among them"
    else:
        sentence += ":"
    return claim(
        statement, evidence, "", f"{sentence} {joined(f'{g} {when(g)}' for g in sustained['group'])}"
    )


def ordered(rows: pd.DataFrame, order: str) -> pd.DataFrame:
    """Rows of the table `rows` by "onset" or by "peak". Those with no significant window come last."""
    keys = {"quiet": ~(rows["p"] <= ALPHA), "lower": -above_chance(rows["peak"], rows["chance"])}
    by = ["quiet", "sustained_from_ms", "lower"] if order == "onset" else ["quiet", "lower"]
    return rows.loc[rows.assign(**keys).sort_values(by).index]


def _best(request: AtlasRequest, tables: dict[str, pd.DataFrame]) -> Finding | None:
    """The best group for the label of the highest row; the best label if each has one row."""
    atlas, rows = tables["atlas"], tables["rows"]
    scores = above_chance(atlas["score"], atlas["chance"]).to_numpy().reshape(len(rows), -1)
    windows = after_event(atlas["stop_ms"].to_numpy()[: scores.shape[1]])
    ranked = rows.assign(mean=scores[:, windows].mean(axis=1)).sort_values("mean", ascending=False)
    ranked = ranked[ranked["p"].notna()] if ranked["p"].notna().any() else ranked
    searched, ranks_labels = ranked["label"].nunique(), rows["group"].nunique() == 1
    passing = ranked[ranked["p"] <= ALPHA]
    if not ranks_labels:
        ranked = ranked[ranked["label"] == (ranked if passing.empty else passing)["label"].iloc[0]]
    if len(ranked) < 2:
        return None
    leader, any_p = ranked.iloc[0], least_p(ranked["p"].to_numpy())
    by_row = dict(list(tables["sessions"].groupby(["label", "group"], sort=False)))
    names = [noun(label) for label in ranked["label"]] if ranks_labels else ranked["group"].tolist()
    first, *others = (by_row[row] for row in zip(ranked["label"], ranked["group"], strict=True))
    contrasts = [contrast(first, other, request.unit_count or 0) for other in others]
    rivals = {
        name: _lead(each, windows, 1 if ranks_labels else searched)
        for name, each in zip(names[1:], contrasts, strict=True)
    }
    if any(test.is_testable and not test.passes for test in rivals.values()):
        # A failed test decides it, whatever the rivals that cannot be tested would have shown.
        rivals = {name: test if test.is_testable else Evidence(1.0) for name, test in rivals.items()}
    if any_p <= ALPHA < leader["p"]:  # the highest score may be noise, so it beats no rival
        rivals = dict.fromkeys(rivals, Evidence(leader["p"]))
    ranked_noun = "label" if ranks_labels else group_noun(request)
    purpose = "" if ranks_labels else f" for {noun(leader['label'])}"
    sentence = f"the best {ranked_noun}{purpose} is {names[0]}{_scope(contrasts[0])}"
    lowest, highest = ranked["mean"].iloc[[-1, 0]]
    return winner(
        f"{ranked_noun}{purpose}",
        names[0],
        Evidence.of_permutations(leader["p"] if leader["p"] <= ALPHA else any_p, request.permutations or 0),
        rivals,
        f"{counted(len(ranked), ranked_noun)} score {lowest:.2f} to {highest:.2f} above chance{purpose}",
        sentence,
    )


def _lead(rows: Contrast, windows: np.ndarray, searched: int) -> Evidence:
    """The evidence that the first row leads. Where both were recorded, it may well trail."""
    evidence = rows.evidence(windows)
    if not evidence.is_testable:
        return evidence
    return replace(
        evidence, p=min(1.0, searched * evidence.p) if rows.difference[windows].mean() > 0 else 1.0
    )


def _scope(rows: Contrast) -> str:
    """What a test over sessions is limited to."""
    if rows.subjects >= FEWEST_SUBJECTS:
        return "" if len(rows.first) <= rows.subjects else " in these animals"
    return " in these two animals" if rows.subjects == 2 else " in these sessions"


def row_difference(
    result: Result[Any], first: tuple[str, str], second: tuple[str, str]
) -> tuple[Finding, pd.DataFrame]:
    """Test whether two rows of an atlas differ, on average after the event or in any one window.

    Parameters
    ----------
    result : Result
        Of `atlas`.
    first, second : (label, group)
        The rows.

    Returns
    -------
    finding : Finding
        Corrected over the windows and their average, but not for how the two rows were chosen.
    table : DataFrame
        `start_ms`, `stop_ms`, `difference` in the score above chance, and `p`.
    """
    sessions = result.tables["sessions"]
    sides = [
        sessions[(sessions["label"] == label) & (sessions["group"] == group)]
        for label, group in (first, second)
    ]
    if not all(map(len, sides)):
        raise InputError(
            f"There is no row {second if len(sides[0]) else first}. The table 'rows' lists them."
        )
    rows = contrast(sides[0], sides[1], result.request.unit_count)
    table = sides[0][["start_ms", "stop_ms"]].iloc[: len(rows.difference)].reset_index(drop=True)
    windows = after_event(table["stop_ms"].to_numpy())
    by_window = np.array([rows.evidence([window]).p for window in range(len(table))])
    # Half of the error rate goes to the average, and half to the single windows.
    p = np.minimum(2 * holm(np.nan_to_num(by_window, nan=1.0)), 1)
    average = rows.evidence(windows)
    table = table.assign(difference=rows.difference, p=p if average.is_testable else np.nan)
    if result.partial:
        return UNFINISHED, table.assign(p=np.nan)
    names = row_names([first, second])
    mean = rows.difference[windows].mean()
    basis = f"{'within' if rows.is_paired else 'across'} {counted(rows.sessions, 'session')}"
    evidence = Evidence(min(2 * average.p, p.min())) if average.is_testable else average
    if 2 * average.p <= ALPHA:
        sign, when = mean, "on average"
    else:
        sign = rows.difference[p.argmin()]
        when = find_onset(
            table["start_ms"], table["stop_ms"], np.where(rows.difference * sign > 0, p, 1)
        ).phrase
    higher, lower = names if sign > 0 else names[::-1]
    found = f"{higher} scores above {lower} {when}{_scope(rows)}"
    observed = f"mean difference {abs(mean):.2f} {basis}"
    return claim(f"{names[0]} and {names[1]} differ", evidence, observed, found), table


def row_names(rows: list[tuple[str, str]]) -> list[str]:
    """Names that tell these rows apart: by group, by label, or by both."""
    labels, groups = ({row[part] for row in rows} for part in (0, 1))
    if len(groups) == 1 and (len(labels) > 1 or groups == {ALL_UNITS}):
        return [noun(label) for label, _ in rows]
    return [group if len(labels) == 1 else f"{noun(label)} in {group}" for label, group in rows]
