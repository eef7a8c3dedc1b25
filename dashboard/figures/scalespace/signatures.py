"""Two labels side by side: one unit's maps, all units' latencies, and the combinations of signatures."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.scalespace.signatures import Signatures
from ....analysis.methods.scalespace.summaries import SIGNATURES
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import noun, subject
from ...plotting import maps, theme
from ...plotting.fitting import plain
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_name

_SECOND_COLOURS = {"present": theme.PALETTE[3], "none": theme.NEUTRAL, "untested": theme.PALETTE[5]}


def _labels(result: Result[Signatures]) -> tuple[str, str]:
    return str(result.request.label), str(result.request.second_label)


def listed_units(result: Result[Signatures]) -> pd.DataFrame:
    """The units of the asked combination, or all. Those that tell most of both labels come first."""
    units, facts = result.table, result.facts
    chosen = (units[["signature", "second_signature"]] == list(result.request.combination or ("", ""))).all(
        axis=1
    )
    units = units[chosen] if chosen.any() else units
    weaker = np.minimum(units["peak"] - facts["chance"], units["second_peak"] - facts["second_chance"])
    return units.iloc[np.argsort(-weaker.to_numpy(), kind="stable")]


def _heading(result: Result[Signatures], unit: pd.Series, label: str, side: str) -> str:
    verdict = maps.verdict(result, unit[f"{side}p"])
    if np.isfinite(unit[f"{side}earliest_ms"]):
        verdict = f"{unit[f'{side}signature']}, {verdict}"
    return f"{subject(label)}: {verdict}"


def unit_maps(result: Result[Signatures]) -> Panel:
    listed = listed_units(result)
    unit = result.table.iloc[maps.shown_unit(result, result.table, result.table.index == listed.index[0])]
    own = result.tables["maps"][result.tables["maps"]["unit"] == unit["unit"]]
    sides = list(zip(_labels(result), ("", "second_"), strict=True))
    titles = [_heading(result, unit, label, side) for label, side in sides]
    plot, findings = Plot(1, 2, titles=titles, gaps=(0.2, 0)), []
    for axes, (label, side) in zip(plot.all_axes, sides, strict=True):
        windows, earliest_ms = own[own["label"] == label], unit[f"{side}earliest_ms"]
        chance = result.facts[f"{side}chance"]
        maps.draw_map(
            axes, result, windows, maps.score_title(result), chance, {"x": axes.axis["x"]["domain"][1]}
        )
        if np.isfinite(earliest_ms):
            axes.vline(earliest_ms, colour=theme.PALETTE[2], dash="dash")
            findings.append(f"{noun(label)} by {earliest_ms:g} ms")
    name = unit_name(unit["unit"])
    if findings:
        title = f"{name} tells {' and '.join(findings)}"
    elif np.isnan(unit["p"]) or np.isnan(unit["second_p"]):
        title = f"{name} peaks at {unit['peak']:.2f} and {unit['second_peak']:.2f}"
    else:
        title = f"{name} tells neither label"
    return Panel(
        title,
        plot,
        caption=f"White is chance. {maps.OUTLINED} Dashed: the earliest time.",
        links=[("Open its map", Link({"unit": as_text(unit["unit"])}, page="scalespace"))],
    )


def latencies(result: Result[Signatures]) -> Panel | None:
    if len(result.table) == 1:
        return None
    table = result.tables["latencies"]
    if table["p"].isna().all():
        return Panel(maps.untested_reason(result))
    groups = [
        (label, table[table["label"] == label].dropna(subset="earliest_ms")) for label in _labels(result)
    ]
    found = [(label, units) for label, units in groups if len(units)]
    if not found:
        return Panel("No latencies: no unit's map is significant for either label")
    times = ", ".join(f"{units['earliest_ms'].median():g} ms for {noun(label)}" for label, units in found)
    windows = ", ".join(
        f"{units['smallest_window_ms'].median():g} ms for {noun(label)} ({counted(len(units), 'unit')})"
        for label, units in found
    )
    doubted = [noun(label) for label, units in found if maps.like_noise(len(units), len(result.table))]
    doubt = f"; the units for {' and '.join(doubted)} may be mostly noise" if doubted else ""
    return Panel(
        f"Median earliest time: {times}{doubt}",
        maps.latency_histograms(result, [(noun(label), units) for label, units in groups]),
        caption=f"Median smallest window: {windows}. {maps.latency_caption(result)}",
    )


def _combination_text(result: Result[Signatures], signature: str, second_signature: str) -> str:
    first, second = map(noun, _labels(result))
    return f"“{signature}” for {first}, “{second_signature}” for {second}"


def combinations(result: Result[Signatures]) -> Panel | None:
    """Without the units that tell neither label, which in a large recording would dwarf the rest."""
    if len(result.table) == 1:
        return None
    table, (first, second) = result.tables["combinations"], _labels(result)
    if result.tables["latencies"]["p"].isna().all():
        progress = ", which is under way" if result.partial else ""
        return Panel(f"Signatures need the permutation test{progress}")
    sizes = dict(
        zip(zip(table["signature"], table["second_signature"], strict=True), table["units"], strict=True)
    )
    neither = sizes.pop(("none", "none"), 0)
    if not sizes:
        return Panel("No unit's map is significant for either label")
    rows = [*SIGNATURES, *sorted({row for row, _ in sizes} - set(SIGNATURES))]
    legend = {
        **theme.LAYOUT["legend"],
        "traceorder": "normal",
        "title": {"text": plain(subject(second)), "font": {"size": 12}},
    }
    plot, asked = Plot(barmode="stack", legend=legend), result.request.combination
    for column, colour in _SECOND_COLOURS.items():
        if any(units := [sizes.get((row, column), 0) for row in rows]):
            opacity = [1 if asked in (None, (row, column)) else 0.4 for row in rows]
            look: dict[str, Any] = {
                "orientation": "h",
                "marker": {"color": colour, "opacity": opacity},
                "hoverinfo": "x+name",
            }
            plot.axes.bars(
                units, np.arange(len(rows)), column, customdata=[[row, column] for row in rows], **look
            )
    plot.axes.x_axis("Units", showgrid=True, dtick=1 if sum(sizes.values()) < 6 else None)
    plot.axes.y_axis(subject(first), names=rows, autorange="reversed")
    top = max(sizes, key=sizes.__getitem__)
    caption = "A signature is the shape of a significant map over time. Click a bar to list its units."
    if neither:
        caption += f" Not drawn: {counted(neither, 'unit')} with neither label."
    return Panel(
        f"Most common is {_combination_text(result, *top)}: {counted(sizes[top], 'unit')}",
        plot,
        caption=caption,
    )


def unit_list(result: Result[Signatures]) -> Panel | None:
    if len(result.table) == 1:
        return None
    units, (first, second) = listed_units(result), map(subject, _labels(result))
    top, total, filtered = units.iloc[0], counted(len(units), "unit"), len(units) < len(result.table)
    title = f"{total}, those that tell both labels first"
    if filtered:
        title = f"{total} with {_combination_text(result, top['signature'], top['second_signature'])}"
    columns = {"Unit": list(map(as_text, units["unit"].tolist()))}
    for label, side in ((first, ""), (second, "second_")):
        columns[label] = list(
            map("{} ({:.2f})".format, units[f"{side}signature"].tolist(), units[f"{side}peak"])
        )
    return Panel(
        title,
        table=pd.DataFrame(columns),
        caption="Signatures, with the maps' peaks. Click a row to see that unit's maps.",
        links=[("List all", Link({"combination": None}))] if filtered else [],
    )
