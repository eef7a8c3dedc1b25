"""Two arms against each other: the pairs, the subjects, the tests, and one pair in detail."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.population.decode import Decode
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import counted
from ....analysis.wording.columns import axis_title, named, value_name
from ....analysis.wording.numbers import p_text
from ....analysis.wording.options import words
from ...plotting import scores, theme
from ...plotting.marks import spread
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.predictions import confusion_map, short_bar

_MOST_GROUPS_NAMED = 4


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


def _day(subject: str, date: str, name: str) -> str:
    return f"{subject}, {date}" if subject and date else name


def _arm_names(result: Result[Any]) -> list[str]:
    """As they read in a sentence: "passive", "LDA", "bin 10 ms"."""
    vary = result.facts["vary"]
    return [
        scores.option_name(vary, arm) if value_name(vary, arm) == arm else named(vary, arm)
        for arm in result.facts["arms"]
    ]


def _verdict(result: Result[Any], over: str) -> str:
    """Who wins in each group, by the paired t test with Bonferroni's correction over groups."""
    (first, second), tests = _arm_names(result), result.tables["tests"]
    tests = tests[tests["over"].to_numpy() == over]
    beats = "is decoded better than" if result.facts["vary"] == "label" else "beats"
    if len(tests) == 1:
        test = tests.iloc[0]
        winner, loser = (second, first) if test.difference > 0 else (first, second)
        size, amount = f"{abs(test.difference):.2f}", counted(int(test.pairs), over[:-1])
        if np.isnan(test.p_t):
            lead = (
                f"{first} and {second} score alike" if size == "0.00" else f"{winner} leads {loser} by {size}"
            )
            return f"{lead} in {amount}, which allows no test"
        if test.p_t > ALPHA:
            return f"{first} and {second} do not differ significantly ({p_text(test.p_t)}, {amount})"
        return f"{winner} {beats} {loser} by {size} ({p_text(test.p_t)}, {amount})"
    clauses: list[str] = []
    groups, p, difference = (tests[name].to_numpy() for name in ("group", "p_t", "difference"))
    for sign, winner, loser in ((1, second, first), (-1, first, second)):
        won = groups[(p <= ALPHA / len(tests)) & (sign * difference > 0)].tolist()
        if len(won) == len(tests):
            return f"{winner} {beats} {loser} in all {len(won)} groups"
        if won:
            few = len(tests) <= _MOST_GROUPS_NAMED
            where = f"for {scores.and_list(won)}" if few else f"in {len(won)} of {len(tests)} groups"
            clauses.append(f"the reverse holds {where}" if clauses else f"{winner} {beats} {loser} {where}")
    untested = int(np.isnan(p).sum())
    caveat = f"; too few {over} to test {untested} of {len(tests)}" if untested else ""
    return "; ".join(clauses) or f"{first} and {second} differ significantly in no group{caveat}"


def scatter(result: Result[Any]) -> Panel:
    pairs, (first, second), plot = _pairs(result), _arm_names(result), Plot()
    axes, chance = plot.axes, result.facts.get("chance")
    x, y, groups, names = (pairs[name].to_numpy() for name in (*result.facts["arms"], "group", "pair"))
    days = np.array(list(map(_day, pairs["subject"], pairs["date"], names)))
    values = np.r_[x, y, [] if chance is None else [chance, chance + 0.1]]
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
    if chance is not None:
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
    return Panel(words(_verdict(result, "pairs")), plot, caption=caption)


def subjects(result: Result[Any]) -> Panel | None:
    pairs, table, plot = _pairs(result), result.tables["subjects"], Plot()
    names, axes = list(dict.fromkeys(table["subject"])), plot.axes
    if len(pairs) == 1:
        return None
    if len(names) == 1:
        return Panel("The pairs are all from one subject, so the result may not hold in others")
    (first, second), colours = _arm_names(result), scores.palette(pairs["group"])
    before, after, groups, sizes = (
        table[name].to_numpy() for name in (*result.facts["arms"], "group", "pairs")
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
    return Panel(f"Over subjects, {_verdict(result, 'subjects')}", plot, caption=caption)


def tests(result: Result[Any]) -> Panel | None:
    """None while every group has a single pair."""
    _pairs(result)
    table, (first, second) = result.tables["tests"], _arm_names(result)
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
    ranked = sorted((row for row in rows if row.over == "pairs"), key=lambda row: row.difference)
    low, high = (
        number(row.difference) + (f" ({row.group})" if len(order) > 1 else "")
        for row in (ranked[0], ranked[-1])
    )
    size = f"averages {low}" if len(ranked) == 1 else f"runs from {low} to {high}"
    caption = "Tests are two-sided" + (", and not corrected over groups." if len(order) > 1 else ".")
    if any(columns["r"]):
        caption += " r is the correlation of the two scores."
    return Panel(
        f"{words(second)} minus {first} {size}",
        table=pd.DataFrame({name: column for name, column in columns.items() if any(column)}),
        caption=caption,
    )


def pair(result: Result[Any]) -> Panel:
    arms = dict(zip(result.facts["arms"], _arm_names(result), strict=True))
    sides = first, second = list(chosen_sides(result).itertuples())
    both = " and ".join(f"{side.score:.2f} ({arms[side.arm]})" for side in sides)
    title = f"{_day(first.subject, first.date, first.pair)}: {both}"
    sizes = [f"{counted(side.trials, 'trial')}, {counted(side.units, 'unit')}." for side in sides]
    headings = [words(arms[side.arm]) for side in sides]
    caption = f"Each: {sizes[0]}" if sizes[0] == sizes[1] else " ".join(map("{}: {}".format, headings, sizes))
    if result.facts["matched"]:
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
    return Panel(title, plot, caption=caption, links=links)


def _own_page(result: Result[Any], side: Any) -> Link:
    request, arm = result.request, result.facts["arms"].index(side.arm)
    fields = {"label": request.label, "classifier": request.classifier, "start_ms": None, "stop_ms": None}
    if (vary := result.facts["vary"]) in Decode.model_fields.keys() - {"bin_ms"}:
        fields[vary] = request.values[arm]
    if block := json.loads(side.where):
        fields["where"] = {**(fields.get("where", request.where) or {}), **block}
    return Link(fields, page="timecourse", session=side.session)
