"""The tables of a two-way ANOVA of scores over sessions, and of the tests that follow it."""

from typing import Any

import pandas as pd

from ....analysis.core.result import Result
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import as_text
from ....analysis.wording.columns import axis_title
from ....analysis.wording.options import words
from ...plotting.panel import Panel
from ...plotting.scores import number_text, p_in_table

_MOST_IN_ORDER = 12  # in a longer table, the significant differences come first


def _without_single_group(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns="Group") if table["Group"].nunique() == 1 else table


def effects(result: Result[Any]) -> Panel | None:
    """None while scores are missing, or unless two factors are crossed with two sessions at each level."""
    if (table := result.tables.get("anova")) is None:
        return None
    first, second = result.facts["anova_factors"].values()
    names = [first, second, f"{first} × {second}"] * (len(table) // 3)
    columns = {
        "Group": table["group"],
        "Effect": [words(effect) for effect in names],
        "F": [number_text(value, 1) for value in table["F"]],
        "df": [f"{row.df:g}, {row.df_error:g}" for row in table.itertuples()],
        "Sphericity": [number_text(value) for value in table["epsilon"]],
        "p, corrected": table["p_corrected"].map(p_in_table),
    }
    replicates = f"{result.facts['anova_over']}s"
    sizes = " to ".join(dict.fromkeys(f"{size:,}" for size in table[replicates].agg(["min", "max"])))
    each = " a group" if table["group"].nunique() > 1 else ""
    caption = (
        f"Two-way ANOVA with repeated measures on {sizes} {replicates}{each}. "
        "p has Greenhouse and Geisser's correction for sphericity, and Bonferroni's over the rows."
    )
    return Panel(
        result.findings["anova"], table=_without_single_group(pd.DataFrame(columns)), caption=caption
    )


def follow_ups(result: Result[Any]) -> Panel | None:
    if (table := result.tables.get("follow_ups")) is None:
        return None
    level, second = result.facts["anova_factors"]

    def names(factor: str, values: pd.Series) -> pd.Series:
        """A field's values are written for a reader; a group's or a column's stay as typed."""
        known = result.facts.get("value_names", {}).get(factor, {})
        return values.map(lambda value: known.get(as_text(value), as_text(value)))

    if len(table) > _MOST_IN_ORDER:
        table = table.sort_values("p_corrected", key=lambda p: p > ALPHA, kind="stable")
    columns = {
        "Group": table["group"],
        axis_title(result.facts.get("titles", {}).get(level, level)): names(level, table[level]),
        "Comparison": list(map("{} − {}".format, *(names(second, table[end]) for end in ("to", "from")))),
        "Difference": table["difference"].map(number_text),
        "p": table["p_corrected"].map(p_in_table),
    }
    return Panel(
        result.findings["follow_ups"],
        table=_without_single_group(pd.DataFrame(columns)),
        caption="Paired t tests, or Welch's where the two are independent; p has Bonferroni's correction.",
    )
