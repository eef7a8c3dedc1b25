"""A unit's map, one of its windows opened, the gallery of all units, the population, and latencies."""

from contextlib import suppress
from math import ceil

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.decoding.metrics import METRICS
from ....analysis.errors import InputError
from ....analysis.methods.scalespace.countfit import CountFit
from ....analysis.methods.scalespace.findings import asked_row, leading_row, unit_finding
from ....analysis.methods.scalespace.scalespace import ScaleSpace
from ....analysis.stats.finding import described
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import axis_title, span_text
from ....analysis.wording.numbers import p_text
from ...plotting import maps, theme
from ...plotting.marks import class_key
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot

_GALLERY_COLUMNS, _GALLERY_SIZE = 4, 12
_MOST_CURVES = 6  # of classes in an opened window; more are drawn as a heatmap


def _opened_row(result: Result[ScaleSpace]) -> int:
    asked = asked_row(result, result.tables["latencies"])
    return leading_row(result.tables["latencies"]) if asked is None else asked


def opened_unit(result: Result[ScaleSpace]) -> tuple[pd.Series, pd.DataFrame]:
    """The shown unit's row of the latencies, and its rows of the maps."""
    units, size = result.tables["latencies"], len(result.tables["population"])
    row = _opened_row(result)
    return units.iloc[row], result.table.iloc[row * size : (row + 1) * size]


def opened_window(result: Result[ScaleSpace], windows: pd.DataFrame) -> pd.Series:
    request = result.request
    asked = (windows["stop_ms"].to_numpy() == request.end_ms) & (
        windows["window_ms"].to_numpy() == request.length_ms
    )
    return windows.iloc[int(asked.argmax())] if asked.any() else maps.highest_scoring(windows)


def unit_map(result: Result[ScaleSpace]) -> Panel:
    (unit, windows), chance = opened_unit(result), result.facts["chance"]
    plot, units = Plot(), result.tables["latencies"]
    drawn, outlined = maps.corrected_as_titled(result, windows)
    maps.draw_map(plot.axes, result, drawn, maps.score_title(result), chance)
    maps.frame_window(plot.axes, result, windows, opened_window(result, windows))
    finding = unit_finding(result.request.label, units, result.facts, asked_row(result, units))
    caption, caveats = f"{outlined}White is chance ({chance:.2g}). Click a window to open it.", []
    if finding.verdict == "supported" and np.isfinite(unit["earliest_ms"]):
        caption = (
            f"Signature: {unit['signature']}; earliest time {unit['earliest_ms']:g} ms, smallest window "
            f"{unit['smallest_window_ms']:g} ms. {caption}"
        )
        if unit["p_over_units"] > ALPHA:
            caveats.append(f"Corrected over all {len(units):,} units, {p_text(unit['p_over_units'])}.")
    return Panel(
        finding,
        plot,
        windows,
        caption,
        caveats=caveats,
        subject=as_text(unit["unit"]),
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
    window = {"start_ms": start_ms, "stop_ms": stop_ms, "units": [request.unit]}
    return Panel(
        result.finding,
        plot,
        result.table,
        caption,
        links=[("Decode this window", Link(window, page="decode"))],
        caveats=["Fitted to all trials and not tested; the map refits in every fold."],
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
    opened = None
    with suppress(InputError):  # the first card says why
        opened = _opened_row(result)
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
    caption = "Each with its peak. Click a unit to open it."
    if (shown["p"] > ALPHA).any():
        caption += " n.s.: not significant, even taken alone."
    return Panel(
        result.findings["count"],
        plot,
        result.table.iloc[(rows[:, None] * len(windows) + np.arange(len(windows))).ravel()],
        caption,
        subject=tuple(map(as_text, shown["unit"].tolist())),
        links=links,
        height=max(150, 25 + 85 * lines),
        caveats=[f"Ranks {first + 1:,} to {first + len(rows):,} of {len(units):,}."],
    )


def _tail(name: str) -> str:
    """Long ids mostly differ at their ends."""
    return name if len(name) <= 9 else f"…{name[-8:]}"


def population_map(result: Result[ScaleSpace]) -> Panel | None:
    if _has_one_unit(result):
        return None
    windows, metric = result.tables["population"], METRICS[result.request.bayes_metric]
    if windows["score"].isna().all():
        return Panel(
            described("no map of all units: they share too few trials"), caption="Choose fewer units."
        )
    plot, chance = Plot(), metric.chance(len(result.facts["classes"]))
    maps.draw_map(plot.axes, result, windows, metric.title, chance)
    best = maps.highest_scoring(windows)
    return Panel(
        described(f"the map of all {counted(result.facts['units'], 'unit')} together"),
        plot,
        windows,
        "The units' likelihoods are multiplied, as if they were independent. Click a window to decode it.",
        caveats=[
            f"Not tested here: the highest of many scores ({best['score']:.2f} over "
            f"{span_text(best['start_ms'], best['stop_ms'])}) is optimistic."
        ],
        links=[("Test it, and see what each unit adds", Link(page="joint"))],
    )


def latencies(result: Result[ScaleSpace]) -> Panel | None:
    if _has_one_unit(result):
        return None
    units = result.tables["latencies"]
    found = units.dropna(subset="earliest_ms")
    if found.empty:
        return Panel(result.findings["latencies"])
    return Panel(
        result.findings["latencies"],
        maps.latency_histograms(result, [(None, found)]),
        found[["unit", "earliest_ms", "smallest_window_ms", "signature"]],
        maps.latency_caption(result),
        links=[("Beside a second label", Link(page="signatures"))],
    )
