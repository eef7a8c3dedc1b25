"""The group time course of the chosen rows of an atlas, and the difference between two of them."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.atlas.atlas import Atlas
from ....analysis.methods.atlas.findings import rows_finding
from ....analysis.methods.atlas.ranking import row_difference
from ....analysis.methods.atlas.rows import row_names
from ....analysis.methods.atlas.tables import above_chance
from ....analysis.stats.onsets import significant_runs
from ...plotting import theme
from ...plotting.axes import Axes
from ...plotting.fitting import plain
from ...plotting.movement import mark_reactions
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from .rows import chosen, of_rows, picked

_BAR_SPACING = 0.05  # of the scores' range


def group_curves(result: Result[Atlas]) -> Panel:
    rows, request = chosen(result), result.request
    pairs = list(zip(rows["label"], rows["group"], strict=True))
    means, sessions = (of_rows(result.tables[name], rows) for name in ("atlas", "sessions"))
    chance, title = float(rows["chance"].iloc[0]), result.facts["metric_title"]
    table = means
    if sessions["chance"].nunique() > 1:
        means, sessions = _above_chance(means, ["score", "low", "high"]), _above_chance(sessions, ["score"])
        chance, title = 0.0, "Score above chance"
    thin = _thin_lines(sessions, request.thin_lines)
    drawn = np.r_[means[["score", "low", "high"]].to_numpy().ravel(), thin["score"], chance]
    low, high = np.nanmin(drawn), max(np.nanmax(drawn), chance + 0.05)
    spacing = _BAR_SPACING * (high - low)
    plot, ends_ms = Plot(), [means["start_ms"].min(), means["stop_ms"].max() + (request.step_ms or 0) / 2]
    axes = plot.axes
    for position, colour in enumerate(rows["colour"]):  # first, so that none covers a mean
        _draw_thin(axes, of_rows(thin, rows.iloc[[position]]), colour, position)
    for position, ((_, row), name) in enumerate(zip(rows.iterrows(), row_names(pairs), strict=True)):
        own, colour = of_rows(means, rows.iloc[[position]]), row["colour"]
        if own["low"].notna().all():
            axes.band(own["stop_ms"], own["low"], own["high"], colour=colour)
        mode = "lines" if len(own) > 8 else "lines+markers"
        axes.line(own["stop_ms"], own["score"], name, colour, width=2.6, mode=mode)
        height = high + spacing * (len(rows) - position)
        _draw_significance(axes, own, height, colour, request.step_ms or 0)
        _draw_onset(axes, row, height, ends_ms)
    axes.hline(chance, "chance")
    mark_reactions(axes, result.facts.get("first_reactions_ms"), *ends_ms)
    axes.time_axis(result, "Window's end", range=ends_ms)
    axes.y_axis(title, range=[low - spacing, high + spacing * (len(rows) + 1)])
    links = [("Clear the choice", Link({"rows": None}))] if picked(result) else []
    return Panel(rows_finding(result, pairs), plot, table, _caption(means, thin), links)


def _caption(means: pd.DataFrame, thin: pd.DataFrame) -> str:
    parts = []
    if means["low"].notna().any():
        over = "animals" if means["subjects"].max() > 1 else "sessions"
        parts.append(f"The mean over {over}, with its 95% interval.")
    if len(thin):
        is_session = thin["is_session"].all()
        parts.append("Thin lines: sessions; click one to open it." if is_session else "Thin lines: animals.")
    if means["p"].notna().any():
        parts.append("Bars: p ≤ 0.05. Rings: onsets" + (", with 95% intervals." if parts else "."))
    return " ".join(parts)


def _above_chance(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return table.assign(**{name: above_chance(table[name], table["chance"]) for name in columns})


def _thin_lines(sessions: pd.DataFrame, wanted: str) -> pd.DataFrame:
    """The score of each animal or session by its `name`. With one animal, they are its sessions."""
    is_session = wanted == "sessions" or sessions["subject"].nunique() == 1
    named = sessions.assign(name=sessions["session" if is_session else "subject"], is_session=is_session)
    lines = named.groupby(["label", "group", "is_session", "name", "stop_ms"], as_index=False)["score"].mean()
    is_one_of_several = lines.groupby(["label", "group"])["name"].transform("nunique") > 1
    return lines[is_one_of_several & (wanted != "none")]


def _draw_thin(axes: Axes, lines: pd.DataFrame, colour: str, position: int) -> None:
    """All of a row's thin lines as one trace. A click carries the row's position and the session."""
    if lines.empty:
        return
    count = lines["name"].nunique()

    def broken(column: str, gap: object) -> np.ndarray:
        return np.c_[lines[column].to_numpy().reshape(count, -1), np.full(count, gap)].ravel()

    names = broken("name", "").tolist()
    click: dict[str, Any] = {"customdata": names, "meta": position} if lines["is_session"].all() else {}
    hover: dict[str, Any] = {"hovertext": list(map(plain, names)), "hoverinfo": "text+y"}
    faint = theme.faded(colour, round(min(0.45, count**-0.5), 2))  # many lines add up
    axes.line(broken("stop_ms", np.nan), broken("score", np.nan), None, faint, 0.9, **hover, **click)


def _draw_significance(axes: Axes, table: pd.DataFrame, height: float, colour: str, step_ms: float) -> None:
    """Half a step to each side, so that a single window shows too."""
    runs_ms = table["stop_ms"].to_numpy()[significant_runs(table["p"].to_numpy())] + [
        -step_ms / 2,
        step_ms / 2,
    ]
    axes.strokes(runs_ms, height, colour, width=4)


def _draw_onset(axes: Axes, row: pd.Series, height: float, ends_ms: list[float]) -> None:
    """An interval that is open at one end runs to the edge."""
    if np.isnan(onset_ms := row["onset_ms"]):
        return
    low_ms, high_ms = np.where(
        np.isnan(ends := row[["onset_low_ms", "onset_high_ms"]].to_numpy(float)), ends_ms, ends
    )
    interval = {}
    if row["sessions"] > 1:
        sides = {"array": [high_ms - onset_ms], "arrayminus": [onset_ms - low_ms]}
        interval = {"error_x": {**sides, "color": row["colour"], "thickness": 1.2, "width": 5}}
    marker = {"size": 9, "opacity": 1, "line": {"color": row["colour"], "width": 2}}
    label = f"onset {onset_ms:g} ms"
    axes.points([onset_ms], [height], None, "#FFFFFF", [label], marker, hoverinfo="text", **interval)


def difference(result: Result[Atlas]) -> Panel | None:
    if len(picked(result)) != 2:
        return None
    first, second = chosen(result)[["label", "group"]].itertuples(index=False, name=None)
    (finding, table), names = row_difference(result, first, second), row_names([first, second])
    plot, step_ms = Plot(), result.request.step_ms or 0
    axes, reach = plot.axes, max(table[["difference", "low", "high"]].abs().max().max(), 0.02)
    if table["low"].notna().all():
        axes.band(table["stop_ms"], table["low"], table["high"], colour=theme.NEUTRAL)
    axes.line(table["stop_ms"], table["difference"], f"{names[0]} − {names[1]}", theme.PALETTE[6], width=2.6)
    _draw_significance(axes, table, 1.1 * reach, theme.PALETTE[6], step_ms)
    axes.hline(0)
    axes.time_axis(
        result, "Window's end", range=[table["start_ms"].min(), table["stop_ms"].max() + step_ms / 2]
    )
    axes.y_axis("Difference above chance", range=[-1.1 * reach, 1.2 * reach])
    caption = "A t test over animals, or with fewer than three over sessions. Bars: corrected p ≤ 0.05."
    return Panel(finding, plot, table, caption)
