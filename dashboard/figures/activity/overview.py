"""What the data holds."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.stats.finding import described
from ....analysis.text import as_text, counted, listing
from ....analysis.wording.columns import axis_title, named
from ....analysis.wording.options import words
from ...plotting import theme
from ...plotting.axes import event_name
from ...plotting.fitting import plain
from ...plotting.marks import unit_axis
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot

_MOST_LABELS = 6
_HEADERS = {
    "rate_hz": "rate (Hz)",
    "length_s": "length (s)",
    "houck_preset": "Houck preset",
    **{
        name: name.replace("_", " ")
        for name in ("trials_observed", "first_trial", "last_trial", "spikes_expected")
    },
}
_NEXT = (("Responses", Link(page="psth")), ("Decode over time", Link(page="timecourse")))


def contents(result: Result) -> Panel:
    """A study's sessions; or one session's rates from its first trial to its last."""
    sessions, facts = result.table, result.facts
    credit = f"Data: {'; '.join(facts['credits'][:3])}." if facts["credits"] else ""
    if "units" not in sessions:
        return Panel(result.finding, table=sessions)
    if facts["session_count"] > 1:
        return Panel(
            result.finding,
            _session_bars(sessions),
            _headed(sessions),
            caption=" ".join(filter(None, [facts["description"], "Click a session to open it.", credit])),
            links=_NEXT,
            height=230,
        )
    only = sessions.iloc[0]
    about = (
        f"The session holds {only['holds']}. Events: {listing(map(event_name, facts['events']))}. {credit}"
    )
    if "rates_hz" not in result.arrays:
        return Panel(result.finding, caption=about, links=[("Field potentials", Link(page="lfp")), _NEXT[1]])
    caption = f"Each unit's rate through the session, against its own mean. Click a unit to open it. {about}"
    return Panel(result.finding, _rates_over_session(result), caption=caption, links=_NEXT)


def _session_bars(sessions: pd.DataFrame) -> Plot:
    """Each session's trials as a bar, by subject and context; its spikes if all have about as many trials."""
    table = sessions.reindex(columns=["session", "subject", "context", "units", "trials", "spikes"]).dropna(
        subset="trials"
    )
    table = table.fillna({"subject": "", "context": ""}).sort_values("subject", kind="stable")
    table["x"] = np.arange(len(table)) + pd.factorize(table["subject"])[0]
    contexts = sorted(set(table["context"]), reverse=True)
    amount = (
        "trials"
        if table["trials"].min() < 0.98 * table["trials"].max() or not table["spikes"].all()
        else "spikes"
    )
    plot = Plot(bargap=0.2, barmode="overlay")
    for context, colour in zip(contexts, theme.colours(contexts), strict=True):
        own = table[table["context"] == context]
        plot.axes.bars(
            own["x"],
            own[amount].to_numpy(int),
            context or None,
            colour,
            [
                f"{name}: {counted(units, 'unit')}"
                for name, units in zip(own["session"], own["units"], strict=True)
            ],
            customdata=own.index.tolist(),
            hovertemplate=f"%{{hovertext}}, %{{y:,}} {amount}<extra></extra>",
            width=0.8,
        )
    by = "session" if len(table) <= 8 or table["subject"].nunique() == 1 else "subject"
    ticks = table.groupby(by, sort=False)["x"].mean()
    ticks = ticks.iloc[:: -(-len(ticks) // 6)]
    plot.axes.x_axis(tickvals=ticks.tolist(), ticktext=list(map(plain, ticks.index)))
    plot.axes.y_axis(words(amount))
    return plot


def members(result: Result) -> Panel | None:
    """A study's sessions, or a session's units. What is the same in all sessions is said once."""
    if result.facts["session_count"] == 1:
        if (units := result.tables.get("units")) is None:
            return None
        title = counted(len(units), "unit")
        if "area" in units:
            areas = (f"{area} ({count:,})" for area, count in units["area"].value_counts().items())
            title += f", in {listing(areas, 5)}"
        return Panel(
            described(title),
            table=_headed(units),
            caption="Click a row to open that unit.",
            height=_fitting(units),
        )
    table = result.table.drop(columns=["first_event_s", "last_event_s", "clock", "spikes"], errors="ignore")
    title, caption = f"All {counted(len(table), 'session')}", ""
    if table["holds"].nunique() == 1:
        caption = f"Every session holds {table.pop('holds').iloc[0]}. "
    if "houck_preset" in table:
        admitted = int((table["houck_preset"] == "admitted").sum())
        caption += f"The Houck preset's rules admit {admitted:,}; every other analysis uses them all."
        table.insert(1, "houck_preset", table.pop("houck_preset"))
    return Panel(described(title), table=_headed(table), caption=caption, height=_fitting(table))


def _rates_over_session(result: Result) -> Plot:
    units, rates_hz = result.tables["units"], result.arrays["rates_hz"]
    means_hz = units["rate_hz"].to_numpy()[:, None]
    plot = Plot()
    plot.axes.heatmap(
        rates_hz / np.where(means_hz > 0, means_hz, 1),
        result.arrays["trial_numbers"],
        title="Rate ÷ the unit's mean",
        limits=(0, 2),
        centre=1,
        hovertemplate="Trial %{x:.0f}: %{z:.2f} × the mean<extra></extra>",
    )
    plot.axes.x_axis("Trial, in recorded order")
    unit_axis(plot.axes, units["unit"].tolist())
    return plot


def class_counts(result: Result) -> Panel:
    varied = {label: pairs for label, pairs in result.facts["class_counts"].items() if len(pairs) > 1}
    if not varied:
        return Panel(described("No label has classes to tell apart"), table=result.tables["labels"])
    shown = drawn_labels(result)
    columns = len(shown) if len(shown) < 4 else -(-len(shown) // 2)
    rows = -(-len(shown) // columns)
    plot = Plot(rows, columns, titles=list(map(axis_title, shown)), gaps=(0.07, 0.22), bargap=0.25)
    plot.hide_after(len(shown))
    for place, axes in enumerate(plot.all_axes[: len(shown)]):
        names, counts = zip(*varied[shown[place]], strict=True)
        axes.bars(
            range(len(names)),
            counts,
            colour=theme.colours(names),
            labels=names,
            meta=place,
            hovertemplate="%{hovertext}: %{y:,} trials<extra></extra>",
        )
        spare = max(0, 12 / columns - len(names)) / 2  # so that a few bars are not drawn as slabs
        axes.x_axis(names=names, range=[-0.5 - spare, len(names) - 0.5 + spare])
        axes.y_axis("Trials" if place % columns == 0 else "")
    caption = "Trials per class. Click a label to decode it."
    fewest, label, name = min(
        ((count, label, name) for label, pairs in varied.items() for name, count in pairs),
        key=lambda one: one[0],
    )
    return Panel(
        described(
            f"{counted(len(varied), 'label')} to decode; the smallest class, {named(label, name)}, has "
            f"{counted(fewest, 'trial')}"
        ),
        plot,
        pd.DataFrame(
            [(each, as_text(value), count) for each in shown for value, count in varied[each]],
            columns=["label", "class", "trials"],
        ),
        caveats=[f"The first {len(shown)} labels are drawn."] if len(shown) < len(varied) else [],
        caption=caption,
        height=50 + 150 * rows,
    )


def drawn_labels(result: Result) -> list[str]:
    return [label for label, pairs in result.facts["class_counts"].items() if len(pairs) > 1][:_MOST_LABELS]


def labels(result: Result) -> Panel:
    table = result.tables["labels"]
    incomplete = table["label"][table["missing"] > 0].tolist()
    finding = f"values are missing in {listing(incomplete, 3)}" if incomplete else "no value is missing"
    return Panel(
        described(f"{counted(len(table), 'label')}; {finding}"), table=_headed(table.drop(columns="has"))
    )


def unit_rates(result: Result) -> Panel | None:
    rates_hz = result.tables.get("units", pd.DataFrame({"rate_hz": []}))["rate_hz"].dropna().to_numpy()
    firing = rates_hz[rates_hz > 0]
    if not len(firing):
        return Panel(described("No unit fires during the trials")) if len(rates_hz) else None
    # Six bins to a decade, on whole decades.
    decades = np.arange(np.floor(np.log10(firing.min())), np.floor(np.log10(firing.max())) + 2)
    counts, edges = np.histogram(np.log10(firing), np.linspace(decades[0], decades[-1], 6 * len(decades) - 5))
    plot = Plot(bargap=0.08)
    ranges = [f"{10**low:.2g} to {10**high:.2g} Hz" for low, high in pairwise(edges)]
    plot.axes.bars(
        edges[:-1] + 1 / 12, counts, labels=ranges, hovertemplate="%{hovertext}: %{y}<extra></extra>"
    )
    plot.axes.x_axis("Mean rate (Hz)", tickvals=decades, ticktext=[f"{10**power:g}" for power in decades])
    plot.axes.y_axis("Units")
    silent = len(rates_hz) - len(firing)
    hidden = [f"Not shown: {counted(silent, 'unit')} with no spike in any trial."] if silent else []
    table = pd.DataFrame({"from (Hz)": 10 ** edges[:-1], "to (Hz)": 10 ** edges[1:], "units": counts})
    return Panel(described(f"Median rate {np.median(rates_hz):.3g} Hz"), plot, table, caveats=hidden)


def silences(result: Result) -> Panel | None:
    if "units" not in result.tables:
        return None
    table = result.tables.get("silences")
    caption = "A silence far longer than a unit's rate allows often means that the recording lost it."
    if table is None:
        return Panel(described("No unit falls silent for long"), caption=caption)
    whose = table.drop_duplicates([name for name in ("session", "unit") if name in table])["unit"]
    subject = whose.iloc[0] if len(whose) == 1 else counted(len(whose), "unit")
    verb = "falls" if len(whose) == 1 and subject != "all units" else "fall"
    return Panel(
        described(f"{subject} {verb} silent for long"),
        table=_headed(table.dropna(axis=1, how="all")),
        caption=f"{caption} Analyses count that time as recorded unless it is left out.",
        links=[("Leave the silences out", Link({"drop_silences": True}, page="psth"))],
        height=_fitting(table),
    )


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    """The table with readable headers for our own columns. The user's columns keep their names."""
    return table.rename(columns={name: text for name, text in _HEADERS.items() if text not in table})


def _fitting(table: pd.DataFrame) -> int:
    return min(230, 48 + 28 * max(1, len(table)))
