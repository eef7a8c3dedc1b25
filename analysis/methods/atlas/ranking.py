"""Findings that set rows of an atlas against each other."""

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
from ...text import counted
from ...wording.columns import noun
from .comparison import FEWEST_SUBJECTS, Contrast, after_event, contrast
from .fields import AtlasRequest
from .rows import LabelAndGroup, group_noun, row_names
from .tables import above_chance


def best_finding(request: AtlasRequest, tables: dict[str, pd.DataFrame]) -> Finding | None:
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
        rivals = {name: replace(test, p=leader["p"]) for name, test in rivals.items()}
    ranked_noun = "label" if ranks_labels else group_noun(request)
    purpose = "" if ranks_labels else f" for {noun(leader['label'])}"
    sentence = f"the best {ranked_noun}{purpose} is {names[0]}{_scope(contrasts[0])}"
    lowest, highest = ranked["mean"].iloc[[-1, 0]]
    return winner(
        f"{ranked_noun}{purpose}",
        names[0],
        Evidence.of_permutations(leader["p"] if leader["p"] <= ALPHA else any_p, request.permutations or 0),
        rivals,
        f"{counted(len(ranked), ranked_noun)} score {lowest:.2f} to {highest:.2f} above chance",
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
    result: Result[Any], first: LabelAndGroup, second: LabelAndGroup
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
        `start_ms`, `stop_ms`, `difference` in the score above chance, its `low` and `high` if the rows are
        paired, and `p`.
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
    low, high = rows.interval()
    table = table.assign(
        difference=rows.difference, low=low, high=high, p=p if average.is_testable else np.nan
    )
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
