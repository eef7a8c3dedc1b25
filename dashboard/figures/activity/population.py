"""Mean rates, a panel for each group of sessions."""

from ....analysis.core.result import Result
from ....analysis.methods.activity.population import PopulationRates
from ....analysis.text import as_text
from ...plotting import theme
from ...plotting.marks import class_key
from ...plotting.movement import mark_reactions
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.rates import draw_rate_curve

_MOST_PANELS = 12


def _passive_first(groups: list[str]) -> list[str]:
    """Each passive group before its behaving twin, as in the other figures of contexts."""
    twins = [group.replace("behaving", "passive") for group in groups]
    order = {group: (twins.index(twin), group != twin) for group, twin in zip(groups, twins, strict=True)}
    return sorted(groups, key=order.__getitem__)


def rates(result: Result[PopulationRates]) -> Panel:
    table, request = result.table, result.request
    every = _passive_first(list(dict.fromkeys(table["group"])))
    groups = every[:_MOST_PANELS]
    columns = 1 if len(groups) == 1 else 4 if len(groups) > 9 else 3 if len(groups) in (3, 9) else 2
    rows = -(-len(groups) // columns)
    titles = groups if len(groups) > 1 else []
    plot = Plot(rows, columns, titles=titles, share_x=True, share_y=True, gaps=(0.04, 0.2 / rows))
    colours = dict(zip(map(as_text, result.facts["classes"]), theme.class_colours(result), strict=True))
    plot.hide_after(len(groups))
    for axes, group in zip(plot.all_axes, groups, strict=False):
        for name, curve in table[table["group"] == group].groupby("class", sort=False):
            draw_rate_curve(axes, curve, name, colours[str(name)], 1.6)
        axes.time_axis(result, range=request.range_ms)
        axes.y_axis("Rate (Hz)", rangemode="tozero")
        mark_reactions(axes, result.facts["first_reactions_ms"].get(group), *request.range_ms)
    class_key(plot.axes, result)
    over = "sessions" if table["sessions"].min() > 1 else "trials"
    if table["sessions"].min() == 1 < table["sessions"].max():
        over = "sessions, or over the trials of a lone session"
    return Panel(
        result.finding,
        plot,
        table,
        f"Mean over units, ± its standard error over {over}. Drag to set the window.",
        height=90 + 165 * rows if rows > 1 else None,
        caveats=[f"The first {len(groups)} groups are drawn."] if groups != every else [],
    )
