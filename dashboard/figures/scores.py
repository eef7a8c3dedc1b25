"""What figures of scores over sessions share: lines with intervals, chance, and tables of tests."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import axis_title, noun, subject
from spikelens.dashboard.figures.panel import Panel, p_text, words
from spikelens.dashboard.figures.plot import Axes, Plot
from spikelens.dashboard.figures.words import written

_MOST_IN_ORDER = 12  # of more differences, the significant ones come first
_LEGEND_LINE = 60  # characters of names that fit above a wide plot


def score_title(result: Result[Any]) -> str:
    return str(result.facts.get("metric_title", "Score"))


def decoded(result: Result[Any]) -> str:
    """What a title starts with: "Choice decoding"."""
    label = None if "label" in result.facts.get("varied", ()) else result.request.label
    return "Decoding" if label is None else f"{subject(label)} decoding"


def option_name(field: object, value: object) -> str:
    """A value of a Request's field in a sentence: "LDA", "reaction time", "50"."""
    if field == "label":
        return noun(value)
    return written(value) if isinstance(value, str) else as_text(value)


def score_axis(axes: Axes, result: Result[Any]) -> None:
    """Reaches a good way above chance, so that noise looks like noise."""
    axes.y_axis(score_title(result))
    if (chance := result.facts.get("chance")) is not None:
        axes.y_axis(autorangeoptions={"include": [chance - 0.02, chance + 0.15]})
        axes.hline(chance, "chance" * (axes is axes.plot.axes))


def fit_legend(plot: Plot) -> None:
    """Move a legend that would wrap from above the plot to its side."""
    if sum(len(trace["name"]) for trace in plot.traces if trace["showlegend"]) > _LEGEND_LINE:
        plot.layout["legend"] = {"x": 1.01, "xanchor": "left", "y": 1, "yanchor": "top", "tracegroupgap": 2}


def own_trials(result: Result[Any], table: pd.DataFrame, row: pd.Series) -> dict[str, Any]:
    """The field that keeps a row's block, where `table` has its session in several contexts."""
    if table["context"][table["session"] == row["session"]].nunique() == 1:
        return {}
    return {"where": {**(result.request.where or {}), "context": [row["context"]]}}


def bar_range(count: int) -> list[float]:
    """Of an axis of categories, with room at the sides that keeps one or two bars slim."""
    margin = max(0.5, (6 - count) / 2)
    return [-margin, count - 1 + margin]


def palette(names: Iterable[Any]) -> dict[Any, str]:
    names = list(dict.fromkeys(names))
    return dict(zip(names, theme.colours(names), strict=True))


def dashes(names: Sequence[Any]) -> dict[Any, str]:
    return dict(zip(dict.fromkeys(names), cycle(("solid", "dash", "dot", "dashdot", "longdash"))))


def by_two_keys(groups: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """A colour for each value of the first session key, and a dash for each of the second."""
    firsts, seconds = zip(*(group.rsplit(", ", 1) for group in groups), strict=True)
    colours, styles = palette(firsts), dashes(seconds)
    return (
        {group: colours[first] for group, first in zip(groups, firsts, strict=True)},
        {group: styles[second] for group, second in zip(groups, seconds, strict=True)},
    )


def mean_line(
    axes: Axes, x: Any, means: pd.DataFrame, name: object, colour: str, dash: str = "solid", **properties: Any
) -> None:
    """`means` has `score`, `low` and `high`. Each point carries its row of the table, for a click."""
    known = means["low"].notna().to_numpy()
    if known.sum() > 1:
        axes.band(np.asarray(x)[known], means["low"][known], means["high"][known], colour=colour)
    style = {"mode": "lines+markers", "marker": {"size": 7}, "customdata": means.index.tolist()}
    axes.line(x, means["score"], name, colour, dash=dash, **style, **properties)


def and_list(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def number_text(value: float, digits: int = 2) -> str:
    return "" if np.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def p_cell(p: float) -> str:
    return "" if np.isnan(p) else p_text(p).lstrip("p=\N{NO-BREAK SPACE}")


def shown(table: pd.DataFrame) -> pd.DataFrame:
    """Without a column of groups, where there is just the one."""
    return table.drop(columns="Group") if table["Group"].nunique() == 1 else table


def factor_name(result: Result[Any], effect: str) -> str:
    titles = result.facts.get("titles", {})
    return " × ".join(noun(titles.get(name, name)).split(" (")[0].lower() for name in effect.split(" × "))


def anova(result: Result[Any]) -> Panel | None:
    """Nothing until the last score, nor without two levels of two factors and two sessions in each cell."""
    if (table := result.tables.get("anova")) is None:
        return None
    effects = [factor_name(result, effect) for effect in table["effect"]]
    named = [*effects[:2], "their interaction" if min(table["p"].iloc[:2] <= ALPHA) else effects[2]]
    found = [effect for effect, p in zip(named, table["p"], strict=False) if p <= ALPHA]
    title = f"The score depends on {and_list(found)}" if found else "Neither factor has a significant effect"
    cells = {
        "Group": table["group"],
        "Effect": [words(effect) for effect in effects],
        "F": [number_text(value, 1) for value in table["F"]],
        "df": [f"{row.df:g}, {row.df_error:g}" for row in table.itertuples()],
        "p": table["p"].map(p_cell),
    }
    where = f" ({table['group'].iloc[0]})" if table["group"].nunique() > 1 else ""
    sizes = " to ".join(dict.fromkeys(f"{size:,}" for size in table["sessions"].agg(["min", "max"])))
    caption = f"Two-way ANOVA with repeated measures on {sizes} sessions{' a group' * bool(where)}."
    return Panel(title + where, table=shown(pd.DataFrame(cells)), caption=caption)


def follow_ups(result: Result[Any]) -> Panel | None:
    if (table := result.tables.get("follow_ups")) is None:
        return None
    level, varied = table.columns[0], result.facts.get("varied", ())
    name = partial(option_name, varied[1]) if len(varied) == 2 else as_text  # a group stays as typed
    if len(table) > _MOST_IN_ORDER:
        table = table.sort_values("p_bonferroni", key=lambda p: p > ALPHA, kind="stable")
    cells = {
        "Group": table["group"],
        axis_title(result.facts.get("titles", {}).get(level, level)): table[level].map(as_text),
        "Comparison": list(map("{} − {}".format, *(table[end].map(name) for end in ("to", "from")))),
        "Difference": table["difference"].map(number_text),
        "p": table["p_bonferroni"].map(p_cell),
    }
    found, total = int((table["p_bonferroni"] <= ALPHA).sum()), counted(len(table), "difference")
    return Panel(
        f"{found or 'None'} of {total} {'are' if found > 1 else 'is'} significant",
        table=shown(pd.DataFrame(cells)),
        caption="Paired t tests within sessions, and Welch's between them; p has Bonferroni's correction.",
    )
