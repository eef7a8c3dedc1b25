"""The score with each band of the LFP alone, and with each left out."""

import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.features.spectra import band_range
from ....analysis.methods.studies.ablation import Ablation
from ....analysis.stats.permutation import ALPHA
from ...plotting import scores, theme
from ...plotting.marks import error_bars
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_SERIES = {True: ("with DC", theme.PALETTE[0], -0.13), False: ("without DC", theme.PALETTE[1], 0.13)}
_MOST_GROUPS = 4


def _rows(result: Result[Ablation], kept: str) -> pd.DataFrame:
    rows = result.table[result.table["kept"] == kept]
    if rows.empty:
        raise InputError("The first scores are on their way.")
    return rows


def _plot(result: Result[Ablation], kept: str) -> Plot:
    """A pair of points for each band, beside lines for all bands and for spikes."""
    table, bands = scores.as_drawn(result, result.table), result.facts["bands"]
    groups = list(table["group"].unique()[:_MOST_GROUPS])
    plot = Plot(1, len(groups), titles=groups if len(groups) > 1 else (), share_y=True, gaps=(0.03, 0))
    ends = [-0.6, len(bands) - 0.4]
    for axes, group in zip(plot.all_axes, groups, strict=True):
        own = table[table["group"] == group]
        for with_dc, (name, colour, offset) in _SERIES.items():
            series = own[own["with_dc"] == with_dc]
            for whole in series["score"][series["kept"] == "all"]:
                axes.line(ends, [whole] * 2, None, colour, 1.2, hoverinfo="y")
            rows = series[series["kept"] == kept]
            extras = {
                "customdata": rows.index.tolist(),
                "hoverinfo": "y",
                "error_y": error_bars(rows, colour),
            }
            axes.points(
                [bands.index(band) + offset for band in rows["band"]], rows["score"], name, colour, **extras
            )
            if len(tested := rows[rows["p"] <= ALPHA]):
                x, ring = tested["band"].map(bands.index) + offset, {"symbol": "circle-open", "size": 17}
                axes.points(
                    x,
                    tested["score"],
                    "p ≤ 0.05",
                    theme.NEUTRAL,
                    marker=ring,
                    hoverinfo="skip",
                    legendrank=2000,
                )
        if kept == "alone":
            for score in own["score"][own["kept"] == "spikes"]:
                axes.line(ends, [score] * 2, "spikes", theme.PALETTE[2], 1.2, "dot", hoverinfo="y")
            scores.score_axis(axes, result)
        for band in result.facts["empty_bands"]:
            axes.shade(bands.index(band) - 0.45, bands.index(band) + 0.45)
        axes.y_axis(scores.score_title(result))
        names = [band_range(band).removesuffix(" Hz") for band in bands]
        axes.x_axis("Band kept (Hz)" if kept == "alone" else "Band left out (Hz)", names, range=ends)
    return plot


def _caveats(result: Result[Ablation]) -> list[str]:
    return (
        [f"The first {_MOST_GROUPS} groups are drawn."]
        if result.table["group"].nunique() > _MOST_GROUPS
        else []
    )


def _captioned(result: Result[Ablation], caption: str) -> str:
    if result.facts["empty_bands"]:
        caption += " Shaded bands are empty."
    if result.facts["sessions"] > 1:
        caption += " Means and 95% intervals over sessions."
    return f"{caption} Click a point to decode with those bands."


def alone(result: Result[Ablation]) -> Panel:
    table = pd.concat([_rows(result, "alone"), result.table[result.table["kept"].isin(["all", "spikes"])]])
    caption = _captioned(result, "DC is the mean voltage. Solid lines are all bands together.")
    return Panel(
        result.findings["best"],
        _plot(result, "alone"),
        table.drop(columns=["change", "p"]),
        caption,
        caveats=_caveats(result),
    )


def left_out(result: Result[Ablation]) -> Panel:
    table = pd.concat([_rows(result, "without"), _rows(result, "all")])
    caption = _captioned(result, "A ring marks a tested difference from the line of all bands.")
    return Panel(
        result.findings["left_out"], _plot(result, "without"), table, caption, caveats=_caveats(result)
    )
