"""A unit's map, one of its windows opened, the gallery of all units, the population, and latencies."""

from math import ceil

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.decoding.metrics import METRICS
from ....analysis.methods.scalespace.countfit import CountFit
from ....analysis.methods.scalespace.scalespace import ScaleSpace
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import axis_title, noun, value_name
from ...plotting import maps, theme
from ...plotting.marks import class_key
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_name

_GALLERY_COLUMNS, _GALLERY_SIZE = 4, 12
_MOST_CURVES = 6  # of classes in an opened window; more are drawn as a heatmap


def opened_unit(result: Result[ScaleSpace]) -> tuple[pd.Series, pd.DataFrame]:
    """The shown unit's row of the latencies, and its rows of the maps."""
    units, size = result.tables["latencies"], len(result.tables["population"])
    row = maps.shown_unit(result, units, units["peak"])
    return units.iloc[row], result.table.iloc[row * size : (row + 1) * size]


def opened_window(result: Result[ScaleSpace], windows: pd.DataFrame) -> pd.Series:
    request = result.request
    asked = (windows["stop_ms"].to_numpy() == request.end_ms) & (
        windows["window_ms"].to_numpy() == request.length_ms
    )
    return windows.iloc[int(asked.argmax())] if asked.any() else maps.highest_scoring(windows)


def unit_map(result: Result[ScaleSpace]) -> Panel:
    (unit, windows), chance = opened_unit(result), result.facts["chance"]
    plot = Plot()
    maps.draw_map(plot.axes, result, windows, maps.score_title(result), chance)
    maps.frame_window(plot.axes, result, windows, opened_window(result, windows))
    caption = f"White is chance ({chance:.2g}). Click a window to open it."
    if unit["p"] <= ALPHA:
        caption = f"{maps.OUTLINED} {caption}"
    if np.isfinite(unit["earliest_ms"]):
        caption = (
            f"Signature: {unit['signature']}; earliest time {unit['earliest_ms']:g} ms, smallest window "
            f"{unit['smallest_window_ms']:g} ms. {caption}"
        )
    best = maps.highest_scoring(windows)
    return Panel(
        f"{unit_name(unit['unit'])} peaks at {unit['peak']:.2f} {maps.window_text(best)} "
        f"({maps.verdict(result, unit['p'])})",
        plot,
        caption=caption,
        links=[("Its raster", Link({"unit": as_text(unit["unit"])}, page="psth"))],
    )


def window_counts(result: Result[CountFit]) -> Panel:
    request, classes, boundaries = result.request, result.facts["classes"], result.facts["boundaries"]
    counts, share, fitted, chosen = (
        result.table[name].to_numpy().reshape(len(classes), -1)
        for name in ("count", "share", "fitted", "chosen")
    )
    values, winners = counts[0], chosen.argmax(axis=0)
    start_ms, stop_ms = result.facts["window_ms"]
    fits = "Poisson" if request.distribution == "poisson" else "normal"
    plot = Plot(barmode="group", bargap=0.15)
    axes = plot.axes
    if len(classes) <= _MOST_CURVES:
        for name, colour, seen, curve in zip(
            classes, theme.class_colours(result), share, fitted, strict=True
        ):
            axes.bars(values, seen, name, colour, opacity=0.65 if len(classes) == 2 else 0.5)
            axes.line(values, curve, name, colour)
        for boundary in boundaries:
            axes.vline(boundary, "boundary" if len(boundaries) == 1 else "", dash="dash")
        axes.y_axis("Share of trials", rangemode="tozero")
        class_key(axes, result)
        caption = f"Bars are the trials, lines the {fits} fits."
    else:
        axes.heatmap(share, values, title="Share of trials", colorscale=theme.SHARES)
        axes.points(values, winners, colour=theme.HIGHLIGHT, marker={"size": 5}, hoverinfo="skip")
        axes.y_axis(axis_title(request.label), names=classes, range=[len(classes) - 0.5, -0.5])
        caption = f"A dot marks the class that the {fits} fits choose for each count."
    axes.x_axis(f"Spikes from {start_ms:g} to {stop_ms:g} ms", dtick=1 if len(values) < 12 else None)
    if not boundaries:
        title = f"In this cell every count points to {value_name(request.label, classes[winners[0]])}"
    elif len(boundaries) == 1:
        low, high = (value_name(request.label, classes[winner]) for winner in winners[[0, -1]])
        title = f"Counts of {int(boundaries[0] + 0.5)} or more read as {high}, and lower ones as {low}"
    else:
        title = f"The spike count can point to {len(set(winners))} of the {len(classes)} classes"
    return Panel(
        title,
        plot,
        caption=f"{caption} Fitted here to all trials; the map refits in every fold.",
        links=[("Decode this window", Link({"start_ms": start_ms, "stop_ms": stop_ms}, page="decode"))],
    )


def _has_one_unit(result: Result[ScaleSpace]) -> bool:
    """With one unit, the cards that compare units are left out."""
    return len(result.tables["latencies"]) == 1


def _gallery_rows(result: Result[ScaleSpace]) -> tuple[np.ndarray, int]:
    """The rows of the latencies on the asked page, best first, and that page's number."""
    ranked = np.argsort(-result.tables["latencies"]["peak"].to_numpy(), kind="stable")
    page = min(result.request.gallery_page, ceil(len(ranked) / _GALLERY_SIZE))
    return ranked[(page - 1) * _GALLERY_SIZE : page * _GALLERY_SIZE], page


def _gallery_columns(result: Result[ScaleSpace]) -> int:
    return min(_GALLERY_COLUMNS, len(result.tables["latencies"]))


def gallery_unit(result: Result[ScaleSpace], x: float, y: float) -> str | None:
    """The unit whose tile holds a point of the gallery. Tiles start at whole numbers."""
    rows, tile = _gallery_rows(result)[0], int(-y) * _gallery_columns(result) + int(x)
    return as_text(result.tables["latencies"]["unit"].iloc[rows[tile]]) if 0 <= tile < len(rows) else None


def gallery(result: Result[ScaleSpace]) -> Panel | None:
    """One heatmap holds all the tiles, since a browser takes far longer over many small ones."""
    if _has_one_unit(result):
        return None
    units, windows, chance = result.tables["latencies"], result.tables["population"], result.facts["chance"]
    rows, page = _gallery_rows(result)
    scores = result.table["score"].to_numpy().reshape(len(units), -1)
    grids, lengths, ends = maps.as_grid(windows, scores[rows])
    columns = _gallery_columns(result)
    lines = ceil(len(rows) / columns)
    height, width = len(lengths) + ceil(len(lengths) / 3), len(ends) + ceil(len(ends) / 12)
    tiles = np.full((lines * columns, height, width), np.nan)
    tiles[: len(rows), : len(lengths), : len(ends)] = grids
    mosaic = tiles.reshape(lines, columns, height, width)[::-1].swapaxes(1, 2).reshape(lines * height, -1)
    plot = Plot(margin={"l": 4, "r": 16, "t": 4, "b": 4})
    axes = plot.axes
    axes.heatmap(
        mosaic,
        (np.arange(mosaic.shape[1]) + 0.5) / width,
        (np.arange(len(mosaic)) + 0.5) / height - lines,
        maps.score_title(result),
        hovertemplate="%{z:.2f}<extra></extra>",
        **maps.colours_about(chance, scores),
    )
    opened = maps.shown_unit(result, units, units["peak"])
    shown = units.iloc[rows]
    for tile, (row, name, peak, p) in enumerate(
        zip(rows, shown["unit"], shown["peak"], shown["p"], strict=True)
    ):
        line, x = divmod(tile, columns)
        bottom, top = -line - 1, -line - 1 + len(lengths) / height
        text = f"{_tail(as_text(name))} · {peak:.2f}" if not p > ALPHA else f"{_tail(as_text(name))} · n.s."
        font = {"size": 11, "weight": 700 if row == opened else 400}
        axes.note(text, x, top, xref=axes.x, yref=axes.y, yanchor="bottom", font=font)
        if row == opened:
            frame = {"color": theme.ACCENT, "width": 2}
            axes.shape("rect", x0=x, x1=x + len(ends) / width, y0=bottom, y1=top, line=frame)
    axes.x_axis(visible=False, fixedrange=True, range=[-0.02, columns])
    axes.y_axis(visible=False, fixedrange=True, range=[-lines - 0.03, 0])

    first = (page - 1) * _GALLERY_SIZE
    links = [("Previous", Link({"gallery_page": page - 1}))] if page > 1 else []
    if first + len(rows) < len(units):
        links.append(("Next", Link({"gallery_page": page + 1})))
    caption = f"Ranks {first + 1:,} to {first + len(rows):,}, each with its peak. Click a unit to open it."
    if (shown["p"] > ALPHA).any():
        caption += " n.s.: not significant."
    return Panel(
        _gallery_title(result),
        plot,
        caption=caption,
        links=links,
        height=max(150, 25 + 85 * lines),
    )


def _tail(name: str) -> str:
    """Long ids mostly differ at their ends."""
    return name if len(name) <= 9 else f"…{name[-8:]}"


def _gallery_title(result: Result[ScaleSpace]) -> str:
    units, label = result.tables["latencies"], noun(result.request.label)
    found, total = int(units["earliest_ms"].count()), counted(len(units), "unit")
    if units["p"].isna().all():
        return f"Peaks run from {units['peak'].min():.2f} to {units['peak'].max():.2f} over {total}"
    if not found:
        return f"No unit's map of {label} is significant"
    title = f"{found:,} of {total} {'is' if found == 1 else 'are'} significant for {label}"
    expected = round(ALPHA * len(units))
    return f"{title}; noise alone would give about {expected:,}" if expected else title


def population_map(result: Result[ScaleSpace]) -> Panel | None:
    if _has_one_unit(result):
        return None
    windows, metric = result.tables["population"], METRICS[result.request.bayes_metric]
    if windows["score"].isna().all():
        return Panel("No population map: the units share too few trials", caption="Choose fewer units.")
    plot, chance = Plot(), metric.chance(len(result.facts["classes"]))
    maps.draw_map(plot.axes, result, windows, metric.title, chance)
    best = maps.highest_scoring(windows)
    scale = "" if result.request.metric == result.request.bayes_metric else f" {metric.title.lower()}"
    return Panel(
        f"Together the units peak at {best['score']:.2f}{scale} {maps.window_text(best)}",
        plot,
        caption="The units' likelihoods are multiplied, as if they were independent. The best of many "
        "windows is optimistic. Click a window to decode it.",
        links=[("Test it, and see what each unit adds", Link(page="joint"))],
    )


def latencies(result: Result[ScaleSpace]) -> Panel | None:
    if _has_one_unit(result):
        return None
    units = result.tables["latencies"]
    found = units.dropna(subset="earliest_ms")
    if units["p"].isna().all():
        return Panel(maps.untested_reason(result))
    if found.empty:
        return Panel("No latencies: no unit's map is significant")
    times = (
        f"{found['earliest_ms'].median():g} ms, smallest window {found['smallest_window_ms'].median():g} ms"
    )
    doubt = "; these units may be mostly noise" if maps.like_noise(len(found), len(units)) else ""
    return Panel(
        f"Median earliest time {times}{doubt}",
        maps.latency_histograms(result, [(None, found)]),
        caption=maps.latency_caption(result),
        links=[("Beside a second label", Link(page="signatures"))],
    )
