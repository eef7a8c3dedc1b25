"""An atlas's rows as the page shows them: their order, which are chosen, and their tables."""

import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.atlas.atlas import Atlas
from ....analysis.methods.atlas.findings import label_key
from ....analysis.methods.atlas.rows import exemplars, ordered
from ....analysis.stats.finding import described
from ....analysis.text import as_text, counted
from ...plotting import theme
from ...plotting.panel import Panel

MOST_CHOSEN = len(theme.PALETTE)
_SHOWN_AT_FIRST = 3


def in_order(result: Result[Atlas]) -> pd.DataFrame:
    """The table `rows`, label by label, in the order asked for. `key` names a row in an address."""
    rows = ordered(result.tables["rows"], result.request.order, result.request.label_names)
    return rows.assign(key=rows["label"] + ": " + rows["group"])


def has_groups(result: Result[Atlas]) -> bool:
    return bool(result.request.unit_column or result.request.split_by)


def picked(result: Result[Atlas]) -> list[str]:
    """The keys of the rows that the reader chose, and that this atlas has."""
    known = set(in_order(result)["key"]) if result.request.rows else set()
    return [key for key in dict.fromkeys(map(as_text, result.request.rows or ())) if key in known][
        :MOST_CHOSEN
    ]


def chosen(result: Result[Atlas]) -> pd.DataFrame:
    """The rows whose time courses are drawn, each with a `colour`: the reader's, or a few at first."""
    rows = in_order(result)
    if keys := picked(result):
        rows = rows.iloc[pd.Index(rows["key"]).get_indexer(pd.Index(keys))]
    elif has_groups(result):
        rows = exemplars(rows, _SHOWN_AT_FIRST)
    rows = rows.head(MOST_CHOSEN)
    return rows.assign(colour=theme.preferred(rows["key"].tolist(), theme.PALETTE))


def of_rows(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The part of a table that belongs to these rows, in their order."""
    return rows[["label", "group"]].merge(table, on=["label", "group"])


def label_finding(result: Result[Atlas], position: int) -> Panel | None:
    finding = result.findings.get(label_key(result.request.label_names[position]))
    return None if finding is None else Panel(finding)


def rows_table(result: Result[Atlas]) -> Panel:
    rows = in_order(result).drop(columns=["key", "sustained_from_ms", "unit_group", "condition"])
    first = ["label", "group", "peak", "peak_ms", "onset_ms", "p"]
    return Panel(
        result.findings.get("best") or described(counted(len(rows), "row")),
        table=rows[[*first, *rows.columns.drop(first)]],
        caption="Tick rows to draw their time courses. Two are tested against each other.",
    )


def chosen_sessions(result: Result[Atlas]) -> pd.DataFrame:
    """For each chosen row and each of its sessions, the window of the highest score."""
    scores = of_rows(result.tables["sessions"], chosen(result))
    peaks = scores.loc[scores.groupby(["label", "group", "session"], sort=False)["score"].idxmax()]
    return peaks.rename(columns={"score": "peak", "stop_ms": "peak_ms"}).reset_index(drop=True)


def sessions_table(result: Result[Atlas]) -> Panel:
    table = chosen_sessions(result)
    caption = "Click one for that session's time course, or tick one and choose a page."
    if result.request.unit_count:
        caption += (
            f" Those pages read all of a group's units at once, not sets of {result.request.unit_count}."
        )
    return Panel(
        described(f"{counted(table['session'].nunique(), 'session')} behind the chosen rows"),
        table=table[["session", "subject", "label", "group", "units", "trials", "peak", "peak_ms"]],
        caption=caption,
    )
