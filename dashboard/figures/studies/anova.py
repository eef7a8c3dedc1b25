"""The tables of a two-way ANOVA of scores over sessions, and of the tests that follow it."""

from functools import partial
from typing import Any

import pandas as pd

from ....analysis.core.result import Result
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import axis_title
from ....analysis.wording.options import words
from ...plotting.panel import Panel
from ...plotting.scores import and_list, factor_name, number_text, option_name, p_in_table

_MOST_IN_ORDER = 12  # in a longer table, the significant differences come first


def _without_single_group(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns="Group") if table["Group"].nunique() == 1 else table


def effects(result: Result[Any]) -> Panel | None:
    """None while scores are missing, or unless two factors are crossed with two sessions at each level."""
    if (table := result.tables.get("anova")) is None:
        return None
    names = [factor_name(result, effect) for effect in table["effect"]]
    both_matter = (table["p"].iloc[:2] <= ALPHA).all()
    named = [*names[:2], "their interaction" if both_matter else names[2]]
    found = [effect for effect, p in zip(named, table["p"], strict=False) if p <= ALPHA]
    title = f"The score depends on {and_list(found)}" if found else "Neither factor has a significant effect"
    columns = {
        "Group": table["group"],
        "Effect": [words(effect) for effect in names],
        "F": [number_text(value, 1) for value in table["F"]],
        "df": [f"{row.df:g}, {row.df_error:g}" for row in table.itertuples()],
        "p": table["p"].map(p_in_table),
    }
    where = f" ({table['group'].iloc[0]})" if table["group"].nunique() > 1 else ""
    sizes = " to ".join(dict.fromkeys(f"{size:,}" for size in table["sessions"].agg(["min", "max"])))
    caption = f"Two-way ANOVA with repeated measures on {sizes} sessions{' a group' if where else ''}."
    return Panel(title + where, table=_without_single_group(pd.DataFrame(columns)), caption=caption)


def follow_ups(result: Result[Any]) -> Panel | None:
    if (table := result.tables.get("follow_ups")) is None:
        return None
    # A field's values are written for a reader; a group's or a column's stay as typed.
    writers = [partial(option_name, field) for field in result.facts.get("varied", ())]
    level, (write_level, name, *_) = table.columns[0], [*writers, as_text, as_text]
    if len(table) > _MOST_IN_ORDER:
        table = table.sort_values("p_bonferroni", key=lambda p: p > ALPHA, kind="stable")
    columns = {
        "Group": table["group"],
        axis_title(result.facts.get("titles", {}).get(level, level)): table[level].map(write_level),
        "Comparison": list(map("{} − {}".format, *(table[end].map(name) for end in ("to", "from")))),
        "Difference": table["difference"].map(number_text),
        "p": table["p_bonferroni"].map(p_in_table),
    }
    found, total = int((table["p_bonferroni"] <= ALPHA).sum()), counted(len(table), "difference")
    return Panel(
        f"{found or 'None'} of {total} {'are' if found > 1 else 'is'} significant",
        table=_without_single_group(pd.DataFrame(columns)),
        caption="Paired t tests within sessions, and Welch's between them; p has Bonferroni's correction.",
    )
