"""Two arms against each other: the pairs, the subjects, the tests, and one pair in detail."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.population.timecourse import Timecourse
from ....analysis.methods.studies.comparison_findings import day_name, pair_finding
from ....analysis.text import counted
from ....analysis.wording.columns import axis_title
from ....analysis.wording.options import words
from ...plotting import scores, theme
from ...plotting.marks import spread
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.predictions import confusion_map, short_bar


def _pairs(result: Result[Any]) -> pd.DataFrame:
    if result.table.empty:
        raise InputError("The first pair is being decoded.")
    return result.table


def _chosen_pair(result: Result[Any]) -> str:
    """The one that was clicked, or else the first."""
    names = _pairs(result)["pair"].tolist()
    return str(result.request.pair if result.request.pair in names else names[0])


def chosen_sides(result: Result[Any]) -> pd.DataFrame:
    name, sides = _chosen_pair(result), result.tables["sides"]
    return sides[sides["pair"] == name]


def _drawn_columns(result: Result[Any]) -> list[str]:
    """Each arm's column: of its scores, or where chance levels differ, of those above chance."""
    return [arm if "chance" in result.facts else f"{arm} above chance" for arm in result.facts["arms"]]


def _in_words(result: Result[Any], table: pd.DataFrame) -> pd.DataFrame:
    names = dict(zip(result.facts["arms"], result.facts["arm_names"], strict=True))
    return table.rename(
        columns=names | {f"{arm} above chance": f"{name} above chance" for arm, name in names.items()}
    )


def scatter(result: Result[Any]) -> Panel:
    pairs, (first, second), plot = _pairs(result), result.facts["arm_names"], Plot()
    axes, chance = plot.axes, scores.chance_level(result)
    x, y, groups, names = (pairs[name].to_numpy() for name in (*_drawn_columns(result), "group", "pair"))
    days = np.array(list(map(day_name, pairs["subject"], pairs["date"], names)))
    values = np.r_[x, y, chance, chance + 0.1]
    margin = max(0.06 * np.ptp(values), 0.02)
    ends = [values.min() - margin, values.max() + margin]
    axes.line(ends, ends, colour=theme.NEUTRAL, width=1, hoverinfo="skip")
    colours, size = scores.palette(groups), {"size": 9 if len(pairs) < 60 else 6}
    for group, colour in colours.items():
        own, name = groups == group, group if len(colours) > 1 else None
        axes.points(x[own], y[own], name, colour, days[own], size, customdata=names[own].tolist())
    opened = names == _chosen_pair(result)
    ring = {"symbol": "circle-open", "size": 17, "line": {"width": 2}}
    axes.points(x[opened], y[opened], colour=theme.NEUTRAL, marker=ring, hoverinfo="skip")
    axes.hline(chance, "chance")
    axes.vline(chance, dash="dash")
    metric = scores.score_title(result)
    square: dict[str, Any] = {"range": ends, "constrain": "domain", "nticks": 7, "showgrid": False}
    axes.x_axis(f"{metric}, {first}", **square)
    axes.y_axis(f"{metric}, {second}", scaleanchor=axes.x, **square)
    pairing = (
        "matched in units and training examples" if result.facts["matched"] else "of scores of one session"
    )
    caption = f"A point is a pair {pairing}. Click one to open it."
    return Panel(result.findings["best"], plot, _in_words(result, pairs), caption)


def subjects(result: Result[Any]) -> Panel | None:
    pairs, table, plot = _pairs(result), result.tables["subjects"], Plot()
    names, axes = list(dict.fromkeys(table["subject"])), plot.axes
    if len(names) == 1:
        return None
    (first, second), colours = result.facts["arm_names"], scores.palette(pairs["group"])
    before, after, groups, sizes = (
        table[name].to_numpy() for name in (*_drawn_columns(result), "group", "pairs")
    )
    places = np.array([names.index(name) for name in table["subject"]])
    for index, (group, colour) in enumerate(colours.items()):
        own, name = groups == group, group if len(colours) > 1 else None
        labels = [f"mean of {counted(size, 'pair')}" for size in sizes[own]]
        x = places[own] + spread(index, len(colours))
        axes.points(x, (after - before)[own], name, colour, labels, hoverinfo="text+y")
    axes.hline(0)
    axes.x_axis("Subject", [name or "unnamed" for name in names], range=[-0.6, len(names) - 0.4])
    axes.y_axis(f"{words(second)} − {first}", autorangeoptions={"include": [-0.01, 0.01]})
    caption = "Days of one animal are not independent, so here each subject counts once, by its mean."
    return Panel(result.findings["subjects"], plot, _in_words(result, table), caption)


def tests(result: Result[Any]) -> Panel | None:
    """None while every group has a single pair."""
    _pairs(result)
    table = result.tables["tests"]
    order = {group: place for place, group in enumerate(dict.fromkeys(table["group"]))}
    rows = sorted((row for row in table.itertuples() if row.pairs > 1), key=lambda row: order[row.group])
    if not rows:
        return None
    number = partial(scores.number_text, digits=3)
    columns = {
        "Group": [row.group for row in rows] if len(order) > 1 else [],
        "Over": [counted(row.pairs, row.over[:-1]) for row in rows],
        "Difference": [number(row.difference) for row in rows],
        "95% interval": [f"{number(row.low)} to {number(row.high)}" for row in rows],
        "p, paired t": [scores.p_in_table(row.p_t) for row in rows],
        "p, Wilcoxon": [scores.p_in_table(row.p_wilcoxon) for row in rows],
        "r": [scores.number_text(row.r) for row in rows],
        "p of r": [scores.p_in_table(row.p_r) for row in rows],
    }
    caption = "Tests are two-sided" + (", and not corrected over groups." if len(order) > 1 else ".")
    if any(columns["r"]):
        caption += " r is the correlation of the two scores."
    return Panel(
        result.findings["tests"],
        table=pd.DataFrame({name: column for name, column in columns.items() if any(column)}),
        caption=caption,
    )


def pair(result: Result[Any]) -> Panel:
    arms = dict(zip(result.facts["arms"], result.facts["arm_names"], strict=True))
    sides = first, second = list(chosen_sides(result).itertuples())
    title = pair_finding(result, chosen_sides(result))
    sizes = [f"{counted(side.trials, 'trial')}, {counted(side.units, 'unit')}." for side in sides]
    headings = [words(arms[side.arm]) for side in sides]
    caption = f"Each: {sizes[0]}" if sizes[0] == sizes[1] else " ".join(map("{}: {}".format, headings, sizes))
    if "matched_trials" in result.facts and first.train_per_class == second.train_per_class:
        caption += f" Both train on {first.train_per_class} examples of each class."
    links = [
        (f"{name} over time", _own_page(result, side)) for name, side in zip(headings, sides, strict=True)
    ]
    if links[0][1] == links[1][1]:
        links = [("See it over time", links[0][1])]
    if "confusions" not in result.tables:
        return Panel(title, caption=caption, links=links)
    confusions = result.tables["confusions"]
    confusions = confusions[confusions["pair"] == first.pair]
    arm, true, trials = (confusions[name].to_numpy() for name in ("arm", "true", "trials"))
    classes = [list(dict.fromkeys(true[arm == side.arm])) for side in sides]
    alike = classes[0] == classes[1]
    plot = Plot(1, 2, titles=headings, gaps=(0.06 if alike else 0.3, 0))
    label = None if result.facts["vary"] == "label" else result.request.label
    for axes, side, own in zip(plot.all_axes, sides, classes, strict=True):
        bar = len(own) > 5 and side is second and short_bar(160)
        confusion_map(
            axes, trials[arm == side.arm].reshape(len(own), -1), own, 5, limits=(0, 1), colourbar=bar
        )
        axes.x_axis("Predicted")
        if side is first:
            axes.y_axis(axis_title(label or "class", "true"))
        elif alike:
            axes.y_axis(showticklabels=False)
    return Panel(title, plot, confusions.assign(arm=confusions["arm"].map(arms)), caption, links)


def _own_page(result: Result[Any], side: Any) -> Link:
    request, arm = result.request, result.facts["arms"].index(side.arm)
    # The features may be a default here, and a time course would take its own.
    fields = {"features": request.features, "start_ms": None, "stop_ms": None}
    if (vary := result.facts["vary"]) in Timecourse.model_fields:
        fields[vary] = request.values[arm]
    if block := json.loads(side.where):
        fields["where"] = {**(fields.get("where", request.where) or {}), **block}
    return Link(fields, page="timecourse", session=side.session)
