"""Two labels side by side: one unit's maps, all units' latencies, and the combinations of signatures."""

import numpy as np
import pandas as pd

from spikelens.analysis.methods.signatures import Signatures
from spikelens.analysis.models.scalespace.summaries import SIGNATURES
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted
from spikelens.dashboard.figures import maps, theme
from spikelens.dashboard.figures.columns import noun, subject
from spikelens.dashboard.figures.panel import Link, Panel, words
from spikelens.dashboard.figures.plot import Plot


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


def unit_maps(result: Result[Signatures]) -> Panel:
    listed = listed_units(result)
    unit = result.table.iloc[maps.shown_unit(result, result.table, result.table.index == listed.index[0])]
    own = result.tables["maps"][result.tables["maps"]["unit"] == unit["unit"]]
    sides = list(zip(_labels(result), ("", "second_"), strict=True))
    titles = [
        f"{subject(label)}: "
        + (f"{unit[f'{side}signature']}, " if np.isfinite(unit[f"{side}earliest_ms"]) else "")
        + f"peak {unit[f'{side}peak']:.2f} ({maps.verdict(result, unit[f'{side}p'])})"
        for label, side in sides
    ]
    plot, findings = Plot(1, 2, titles=titles, gaps=(0.2, 0)), []
    for axes, (label, side) in zip(plot.cells, sides, strict=True):
        cells, earliest_ms = own[own["label"] == label], unit[f"{side}earliest_ms"]
        chance = result.facts[f"{side}chance"]
        maps.draw_map(
            axes, result, cells, maps.score_title(result), chance, {"x": axes.axis["x"]["domain"][1]}
        )
        if np.isfinite(earliest_ms):
            axes.vline(earliest_ms, colour=theme.PALETTE[2], dash="dash")
            findings.append(f"{noun(label)} by {earliest_ms:g} ms")
    name = f"Unit {as_text(unit['unit'])}"
    if findings:
        title = f"{name} tells {' and '.join(findings)}"
    elif np.isnan(unit["p"]) or np.isnan(unit["second_p"]):
        title = f"{name} peaks at {unit['peak']:.2f} and {unit['second_peak']:.2f}"
    else:
        title = f"{name} tells neither label"
    return Panel(
        title,
        plot,
        caption="White is chance. Outlined: p ≤ 0.05, corrected over the map. Dashed: the earliest time.",
        links=[("Open its cells", Link({"unit": as_text(unit["unit"])}, page="scalespace"))],
    )


def latencies(result: Result[Signatures]) -> Panel:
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
    return Panel(
        f"Median earliest time: {times}",
        maps.latency_histograms(result, [(noun(label), units) for label, units in groups]),
        caption=f"Median smallest window: {windows}. Significant units only, at "
        f"{result.request.criterion:.0%} of their peak above chance. Dashed lines are medians.",
    )


def combinations(result: Result[Signatures]) -> Panel:
    table, (first, second) = result.tables["combinations"], map(noun, _labels(result))
    if result.tables["latencies"]["p"].isna().all():
        return Panel(
            "Signatures need the permutation test" + (", which is under way" if result.partial else "")
        )
    rows = [*SIGNATURES, *sorted(set(table["signature"]) - set(SIGNATURES))]
    plot, asked = Plot(barmode="stack"), result.request.combination
    plot.layout["legend"] = {**plot.layout["legend"], "traceorder": "normal"}
    for kind, colour in (
        ("present", theme.PALETTE[3]),
        ("none", theme.NEUTRAL),
        ("untested", theme.PALETTE[5]),
    ):
        own = table[table["second_signature"] == kind]
        if own.empty:
            continue
        units = own.set_index("signature")["units"].reindex(rows, fill_value=0)
        opacity = [1 if asked in (None, (row, kind)) else 0.4 for row in rows]
        plot.axes.bars(
            units,
            np.arange(len(rows)),
            f"{second} {kind}",
            orientation="h",
            marker={"color": colour, "opacity": opacity},
            hoverinfo="x+name",
            customdata=[[row, kind] for row in rows],
        )
    plot.axes.x_axis("Units", showgrid=True)
    plot.axes.y_axis(f"Signature of {first}", names=rows, autorange="reversed")
    top = table.iloc[0]
    return Panel(
        f"Most common: {first} {top['signature']}, {second} {top['second_signature']} ({top['share']:.0%})",
        plot,
        caption="Click a bar to list its units.",
    )


def unit_list(result: Result[Signatures]) -> Panel:
    units, (first, second) = listed_units(result), map(noun, _labels(result))
    filtered = len(units) < len(result.table)
    kinds = f": {first} {units['signature'].iloc[0]}, {second} {units['second_signature'].iloc[0]}"
    names = {"unit": "Unit", "signature": words(first), "second_signature": words(second)}
    return Panel(
        counted(len(units), "unit") + (kinds if filtered else ", the most telling of both labels first"),
        table=units[list(names)].rename(columns=names).reset_index(drop=True),
        caption="Click a row to see that unit's maps.",
        links=[("List all", Link({"combination": None}))] if filtered else [],
    )
