"""Mean rates, a panel for each group of sessions."""

from spikelens.analysis.methods.population import PopulationRequest
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import named
from spikelens.dashboard.figures.marks import class_key
from spikelens.dashboard.figures.movement import mark_reactions
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.figures.plot import Plot

_MOST_PANELS = 12


def rates(result: Result[PopulationRequest]) -> Panel:
    table, request = result.table, result.request
    every = list(dict.fromkeys(table["group"]))
    groups = every[:_MOST_PANELS]
    columns = 1 if len(groups) == 1 else 3 if len(groups) > 8 or len(groups) == 3 else 2
    rows = -(-len(groups) // columns)
    titles = groups if len(groups) > 1 else []
    plot = Plot(rows, columns, titles=titles, share_x=True, share_y=True, gaps=(0.04, 0.2 / rows))
    if titles:
        plot.lift_legend()
    colours = dict(zip(map(as_text, result.facts["classes"]), theme.class_colours(result), strict=True))
    plot.hide_after(len(groups))
    for axes, group in zip(plot.cells, groups, strict=False):
        for name, curve in table[table["group"] == group].groupby("class", sort=False):
            x, rate, error = (curve["start_ms"] + curve["stop_ms"]) / 2, curve["rate_hz"], curve["error_hz"]
            if error.notna().all():
                axes.band(x, rate - error, rate + error, colour=colours[str(name)])
            axes.line(x, rate, name, colours[str(name)], width=1.6)
        axes.time_axis(result, range=request.range_ms)
        if request.range_ms[0] < 0 < request.range_ms[1]:
            axes.vline(0)
        axes.y_axis("Rate (Hz)", rangemode="tozero")
        mark_reactions(axes, result.facts["first_reactions_ms"].get(group), *request.range_ms)
    class_key(plot.axes, result)
    peak = table.loc[table["rate_hz"].idxmax()]
    where = f" ({peak['group']})" if titles else ""
    which = f", for {named(request.label, peak['class'])}" * (len(colours) > 1) + where
    title = f"The rate peaks at {peak.rate_hz:.3g} Hz, at {(peak.start_ms + peak.stop_ms) / 2:g} ms{which}"
    caption = "Mean over units" + ", then over sessions, with its standard error" * bool(
        table["sessions"].max() > 1
    )
    caption += f". The first {len(groups)} groups are drawn." if len(every) > len(groups) else "."
    return Panel(title, plot, caption=caption, height=90 + 165 * rows if rows > 1 else None)
