"""Two arms against each other: the pairs, the subjects, the tests, and one pair in detail."""

import json
from typing import Any

import numpy as np
import pandas as pd

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.errors import InputError
from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import counted
from spikelens.dashboard.figures import scores, theme
from spikelens.dashboard.figures.marks import confusion_map, spread
from spikelens.dashboard.figures.panel import Link, Panel, p_text, words
from spikelens.dashboard.figures.plot import Plot

_MOST_GROUPS_NAMED = 4


def _pairs(result: Result[Any]) -> pd.DataFrame:
    if result.table.empty:
        raise InputError("The first pair is being decoded.")
    return result.table


def chosen_sides(result: Result[Any]) -> pd.DataFrame:
    """The two sides of the pair that was clicked, or else of the first."""
    names, sides = _pairs(result)["pair"].tolist(), result.tables["sides"]
    return sides[sides["pair"] == (result.request.pair if result.request.pair in names else names[0])]


def _day(row: Any) -> str:
    return f"{row.subject}, {row.date}" if row.subject and row.date else str(row.pair)


def _verdict(result: Result[Any], over: str) -> str:
    """Who wins in each group, by the paired t test with Bonferroni's correction over groups."""
    first, second = result.facts["arms"]
    tests = result.tables["tests"].query("over == @over")
    if len(tests) == 1:
        test = tests.iloc[0]
        winner, loser = (second, first) if test.difference > 0 else (first, second)
        size, amount = f"{abs(test.difference):.2f}", counted(int(test.pairs), over[:-1])
        if np.isnan(test.p_t):
            return f"{winner} scores {size} above {loser} in {amount}, which allows no test"
        if test.p_t > ALPHA:
            return f"{first} and {second} do not differ significantly ({p_text(test.p_t)}, {amount})"
        return f"{winner} beats {loser} by {size} ({p_text(test.p_t)}, {amount})"
    clauses: list[str] = []
    for sign, winner, loser in ((1, second, first), (-1, first, second)):
        won = tests["group"][(tests["p_t"] <= ALPHA / len(tests)) & (sign * tests["difference"] > 0)].tolist()
        if len(won) == len(tests):
            return f"{winner} beats {loser} in all {len(won)} groups"
        if won:
            named = len(tests) <= _MOST_GROUPS_NAMED
            where = f"for {scores.and_list(won)}" if named else f"in {len(won)} of {len(tests)} groups"
            clauses.append(f"the reverse holds {where}" if clauses else f"{winner} beats {loser} {where}")
    untested = int(tests["p_t"].isna().sum())
    caveat = f"; too few {over} to test {untested} of {len(tests)}" if untested else ""
    return "; ".join(clauses) or f"{first} and {second} differ significantly in no group{caveat}"


def scatter(result: Result[Any]) -> Panel:
    pairs, (first, second), plot = _pairs(result), result.facts["arms"], Plot()
    axes, chance = plot.axes, result.facts.get("chance")
    values = np.r_[pairs[first], pairs[second], [] if chance is None else chance]
    margin = max(0.06 * np.ptp(values), 0.02)
    ends = [values.min() - margin, values.max() + margin]
    axes.line(ends, ends, colour=theme.NEUTRAL, width=1, hoverinfo="skip")
    for group, colour in scores.palette(pairs["group"]).items():
        part = pairs[pairs["group"] == group]
        labels = [_day(row) for row in part.itertuples()]
        name = group if pairs["group"].nunique() > 1 else None
        axes.points(part[first], part[second], name, colour, labels, customdata=part["pair"].tolist())
    opened = pairs[pairs["pair"] == chosen_sides(result)["pair"].iloc[0]]
    ring = {"symbol": "circle-open", "size": 17, "line": {"width": 2}}
    axes.points(opened[first], opened[second], colour=theme.NEUTRAL, marker=ring, hoverinfo="skip")
    if chance is not None:
        axes.hline(chance, "chance")
        axes.vline(chance, dash="dash")
    metric = scores.score_title(result)
    axes.x_axis(f"{metric}, {first}", range=ends, constrain="domain")
    axes.y_axis(f"{metric}, {second}", range=ends, scaleanchor=axes.x, constrain="domain", showgrid=False)
    pairing = (
        "matched in units and training examples" if result.facts["matched"] else "of scores of one session"
    )
    caption = f"A point is a pair {pairing}; above the diagonal, {second} wins. Click one to open it."
    return Panel(words(_verdict(result, "pairs")), plot, caption=caption)


def subjects(result: Result[Any]) -> Panel:
    colours, (first, second) = scores.palette(_pairs(result)["group"]), result.facts["arms"]
    table, plot = result.tables["subjects"], Plot()
    names, axes = list(dict.fromkeys(table["subject"])), plot.axes
    if len(names) == 1:
        return Panel(
            "The pairs are all from one subject, so they cannot show that the result holds in others"
        )
    for index, (group, colour) in enumerate(colours.items()):
        part = table[table["group"] == group]
        x = part["subject"].map(names.index) + spread(index, len(colours))
        labels = [f"{group}: mean of {counted(count, 'pair')}" for count in part["pairs"]]
        axes.points(x, part[second] - part[first], None, colour, labels, hoverinfo="text+y")
    axes.hline(0)
    axes.x_axis("Subject", [name or "unnamed" for name in names], range=[-0.6, len(names) - 0.4])
    axes.y_axis(f"{words(second)} − {first}", rangemode="tozero")
    caption = "Days of one animal are not independent, so here each subject counts once, by its mean."
    return Panel(f"Over subjects, {_verdict(result, 'subjects')}", plot, caption=caption)


def tests(result: Result[Any]) -> Panel:
    _pairs(result)
    table, (first, second) = result.tables["tests"], result.facts["arms"]
    table = table.iloc[np.argsort(pd.factorize(table["group"])[0], kind="stable")]
    number = scores.number_text
    cells = {
        "Group": table["group"],
        "Over": [counted(row.pairs, row.over[:-1]) for row in table.itertuples()],
        "Difference": [number(value, 3) for value in table["difference"]],
        "95% interval": [
            "" if np.isnan(row.low) else f"{number(row.low)} to {number(row.high)}"
            for row in table.itertuples()
        ],
        "p, paired t": table["p_t"].map(scores.p_cell),
        "p, Wilcoxon": table["p_wilcoxon"].map(scores.p_cell),
        "r": table["r"].map(number),
        "p of r": table["p_r"].map(scores.p_cell),
    }
    r = table["r"][table["over"] == "pairs"].dropna()
    spread = " to ".join(dict.fromkeys(map(number, r.agg(["min", "max"]))))
    title = (
        f"Across pairs, the two scores correlate at r = {spread}" if len(r) else "Too few pairs to correlate"
    )
    caption = f"The difference is {second} − {first}. Tests are two-sided, and not corrected over groups."
    return Panel(title, table=scores.shown(pd.DataFrame(cells)), caption=caption)


def pair(result: Result[Any]) -> Panel:
    sides = chosen_sides(result)
    first, second = sides.itertuples()
    title = f"{_day(first)}: {first.arm} {first.score:.2f}, {second.arm} {second.score:.2f}"
    caption = " ".join(
        f"{words(side.arm)}: {counted(side.trials, 'trial')}, {counted(side.units, 'unit')}."
        for side in (first, second)
    )
    if result.facts["matched"]:
        caption += f" Both train on {first.train_per_class} examples of each class."
    links = [(f"{words(side.arm)} over time", _own_page(result, side)) for side in (first, second)]
    if "confusions" not in result.tables:
        return Panel(title, caption=caption, links=links)
    confusions = result.tables["confusions"].query("pair == @first.pair")
    both = [confusions[confusions["arm"] == side.arm] for side in (first, second)]
    alike = both[0]["true"].tolist() == both[1]["true"].tolist()
    titles = [words(arm) for arm in sides["arm"]]
    plot = Plot(1, 2, titles=titles, share_y=alike, gaps=(0.06 if alike else 0.3, 0))
    for axes, side, cells in zip(plot.cells, (first, second), both, strict=True):
        classes = cells["true"].unique().tolist()
        counts = cells["trials"].to_numpy().reshape(len(classes), -1)
        confusion_map(axes, counts, 5, limits=(0, 1), colourbar=len(classes) > 5 and side is second)
        axes.x_axis("Predicted", classes)
        axes.y_axis("True", classes, autorange="reversed")
    return Panel(title, plot, caption=caption, links=links)


def _own_page(result: Result[Any], side: Any) -> Link:
    request, arm = result.request, result.facts["arms"].index(side.arm)
    fields = {"label": request.label, "classifier": request.classifier, "start_ms": None, "stop_ms": None}
    if (vary := result.facts["vary"]) in DecodeRequest.model_fields.keys() - {"bin_ms"}:
        fields[vary] = request.values[arm]
    elif result.facts["matched"]:
        fields["where"] = {**(request.where or {}), **json.loads(side.where)} or None
    return Link(fields, page="timecourse", session=side.session)
