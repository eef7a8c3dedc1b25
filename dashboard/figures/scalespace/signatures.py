"""Two labels side by side: one unit's maps, all units' latencies, and the combinations of signatures."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.scalespace.contrast import SIGNATURES
from ....analysis.methods.scalespace.findings import SIDES, asked_row, two_label_finding, two_label_ranking
from ....analysis.methods.scalespace.onsets import ONSET_COLUMNS
from ....analysis.methods.scalespace.signatures import Signatures
from ....analysis.stats.finding import described
from ....analysis.stats.permutation import ALPHA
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
    units = result.table.iloc[two_label_ranking(result.table, result.facts)]
    asked = list(result.request.combination or ("", ""))
    chosen = (units[["signature", "second_signature"]] == asked).all(axis=1)
    return units[chosen] if chosen.any() else units


def unit_maps(result: Result[Signatures]) -> Panel:
    asked = asked_row(result, result.table)
    row = int(listed_units(result).index[0]) if asked is None else asked
    unit, all_maps = result.table.iloc[row], result.tables["maps"]
    own, labels = all_maps[all_maps["unit"] == unit["unit"]], _labels(result)
    drawn, outlined = maps.corrected_as_titled(result, own)
    is_told = [(drawn.loc[drawn["label"] == label, "p"] <= ALPHA).any() for label in labels]
    titles = [
        f"{subject(label)}: {unit[f'{side}signature']}" if told else subject(label)
        for label, side, told in zip(labels, SIDES, is_told, strict=True)
    ]
    plot = Plot(1, 2, titles=titles, gaps=(0.2, 0))
    for axes, label, side, told in zip(plot.all_axes, labels, SIDES, is_told, strict=True):
        windows, colourbar = drawn[drawn["label"] == label], {"x": axes.axis["x"]["domain"][1]}
        maps.draw_map(
            axes, result, windows, maps.score_title(result), result.facts[f"{side}chance"], colourbar
        )
        if told and np.isfinite(unit[f"{side}onset_ms"]):
            axes.vline(unit[f"{side}onset_ms"], colour=theme.PALETTE[2], dash="dash")
    onset = "Dashed: the onset; the title gives its 95% interval. " if any(is_told) else ""
    return Panel(
        two_label_finding(result.request, result.table, result.facts, row, asked is not None),
        plot,
        own,
        f"{outlined}{onset}White is chance.",
        subject=as_text(unit["unit"]),
        links=[("Open its map", Link({"unit": as_text(unit["unit"])}, page="scalespace"))],
    )


def onsets(result: Result[Signatures]) -> Panel:
    pooled, units = result.tables["onsets"], result.tables["latencies"].dropna(subset="onset_ms")
    if pooled["onset_ms"].isna().all():
        return Panel(result.findings["order"])
    plot = Plot()
    for row, (label, colour) in enumerate(zip(_labels(result), maps.LABEL_COLOURS, strict=True)):
        own, (onset, low, high) = units[units["label"] == label], pooled.loc[row, ONSET_COLUMNS]
        names, spread = list(map(unit_name, own["unit"])), np.linspace(0.15, 0.45, len(own))
        plot.axes.points(own["onset_ms"], row + spread, None, colour, names, {"size": 5, "opacity": 0.6})
        bars = {"array": [high - onset], "arrayminus": [onset - low], "color": colour, "symmetric": False}
        plot.axes.points([onset], [row], None, colour, marker={"size": 11, "opacity": 1}, error_x=bars)
    plot.axes.time_axis(result, "Onset", range=result.request.range_ms)
    plot.axes.y_axis("Label", names=list(map(subject, _labels(result))), range=[1.6, -0.4])
    columns = ["label", "unit", *ONSET_COLUMNS]
    table = pd.concat([pooled.assign(unit="all")[columns], units[columns].astype({"unit": "str"})])
    caption = (
        "An onset is where the classes' rates begin to differ. Large points are of all significant units "
        "together, with 95% intervals; small ones are single units."
    )
    caveats = ["A gradual rise is timed near its middle."]
    return Panel(result.findings["order"], plot, table.reset_index(drop=True), caption, caveats=caveats)


def latencies(result: Result[Signatures]) -> Panel | None:
    if len(result.table) == 1:
        return None
    found = result.tables["latencies"].dropna(subset="earliest_ms")
    if found.empty:
        return _nothing_found(result, "latencies")
    groups = [(noun(label), found[found["label"] == label]) for label in _labels(result)]
    medians = "; ".join(
        f"{units['earliest_ms'].median():g} and {units['smallest_window_ms'].median():g} ms for {name} "
        f"({counted(len(units), 'unit')})"
        for name, units in groups
        if len(units)
    )
    return Panel(
        described("earliest times and smallest windows, by the paper's criterion"),
        maps.latency_histograms(result, groups),
        found[["label", "unit", "earliest_ms", "smallest_window_ms"]],
        f"{maps.latency_caption(result)} They are {medians}.",
        caveats=["The earliest time depends on an effect's strength: compare labels by their onsets."],
    )


def _nothing_found(result: Result[Signatures], what: str) -> Panel:
    reason = result.facts["obstacle"] or "no unit passes the test for either label"
    return Panel(described(f"no {what}: {reason}"))


def _combination_text(result: Result[Signatures], signature: str, second_signature: str) -> str:
    first, second = map(noun, _labels(result))
    return f"“{signature}” for {first}, “{second_signature}” for {second}"


def combinations(result: Result[Signatures]) -> Panel | None:
    """Without the units that tell neither label, which in a large recording would dwarf the rest."""
    if len(result.table) == 1:
        return None
    table, (first, second) = result.tables["combinations"], _labels(result)
    sizes = dict(
        zip(zip(table["signature"], table["second_signature"], strict=True), table["units"], strict=True)
    )
    neither = sizes.pop(("none", "none"), 0)
    if result.tables["latencies"]["earliest_ms"].isna().all():
        return _nothing_found(result, "signatures")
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
    caveats = ["Each unit is tested alone, so noise gives up to 1 in 20 a signature."]
    if neither:
        caveats.append(f"Not drawn: {counted(neither, 'unit')} with none for either label.")
    return Panel(
        described(f"{counted(sum(sizes.values()), 'unit')} by signature"),
        plot,
        table,
        "A signature is the shape of the classes' difference over time. Click a bar to list its units.",
        caveats=caveats,
    )


def unit_list(result: Result[Signatures]) -> Panel | None:
    if len(result.table) == 1:
        return None
    units, (first, second) = listed_units(result), map(subject, _labels(result))
    top, total, filtered = units.iloc[0], counted(len(units), "unit"), len(units) < len(result.table)
    title = f"{total}, ranked by their tests for both labels"
    if filtered:
        title = f"{total} with {_combination_text(result, top['signature'], top['second_signature'])}"
    columns: dict[str, Any] = {"Unit": list(map(as_text, units["unit"].tolist()))}
    for label, side in zip((first, second), SIDES, strict=True):
        columns[label] = units[f"{side}signature"].to_numpy()
    for label, side in zip((first, second), SIDES, strict=True):
        columns[f"{label}, peak"] = units[f"{side}peak"].round(2).to_numpy()
    return Panel(
        described(title),
        table=pd.DataFrame(columns),
        caption="Signatures, with the maps' peaks. Click a row to see that unit's maps.",
        links=[("List all", Link({"combination": None}))] if filtered else [],
    )
