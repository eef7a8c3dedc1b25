"""Decoding: when, and from which units, the population tells of a label."""

from itertools import permutations

from ...analysis.core.context import Context
from ...analysis.core.result import Result
from ...analysis.features.filters import Value, distinct
from ...analysis.methods.population.decode import Decode
from ...analysis.methods.population.generalisation import Generalisation
from ...analysis.methods.population.importance import Importance
from ...analysis.methods.population.timecourse import Timecourse
from ...analysis.methods.studies.reaction import Reaction
from ...analysis.text import as_text
from ..components.page import Card, Click, Entry, Page, set_window
from ..figures.population import cross_condition, decode, generalisation, importance, timecourse
from ..figures.studies import reaction
from ..plotting.panel import Link


def _show_window(result: Result[Timecourse], click: Click) -> Link:
    return Link({"at_ms": click.x})


def _is_one_decoder(request: Timecourse) -> bool:
    return not request.averages_sessions


def _has_classes(request: Timecourse) -> bool:
    return _is_one_decoder(request) and not request.regresses


def _regresses(request: Timecourse) -> bool:
    return _is_one_decoder(request) and request.regresses


TIMECOURSE = Page(
    Timecourse,
    "Time course",
    [
        Card("curve", timecourse.curve, on_click=_show_window, on_range=set_window),
        Card("beyond", timecourse.beyond, when=_is_one_decoder, height=200),
        Card("hits", timecourse.hit_rates, on_click=_show_window, when=_has_classes, width=7),
        Card("confusion", timecourse.predictions, when=_has_classes, width=5),
        Card("predictions", timecourse.predictions, when=_regresses),
    ],
    questions=["When is a choice or stimulus decodable, and with what latency can it be read out?"],
)


DECODE = Page(
    Decode,
    "One window",
    [
        Card("score", decode.score, width=6, height=380),
        Card("predictions", decode.predictions, width=6, height=380),
        Card("beyond", decode.beyond, height=90),
    ],
    questions=["How accurately can the label be decoded?", "Which classes are confused?"],
)


def _show_row(result: Result[Generalisation], click: Click) -> Link:
    return Link({"at_ms": click.y})


def _transfer(column: str, train: Value, test: Value) -> Link:
    return Link({"across": None, "train_where": {column: [train]}, "test_where": {column: [test]}})


def _open_transfer(result: Result[Generalisation], click: Click) -> Link:
    values = result.facts["across_values"]
    return _transfer(str(result.request.across), values[round(click.y)], values[round(click.x)])


def _transfer_presets(request: Generalisation, context: Context) -> list[tuple[str, Link]]:
    """For each other label with a few values: all its transfers at once and, up to three values, each."""
    trials, presets = context.session.trials, []
    for column in context.session.labels:
        values = distinct(trials[column]) if column != request.label else []
        if 2 <= len(values) <= 8:
            presets.append((f"Across {column}", Link({"across": column})))
        for train, test in permutations(values if len(values) <= 3 else [], 2):
            presets.append((f"{column}: {as_text(train)} → {as_text(test)}", _transfer(column, train, test)))
    return presets


def _over_time(request: Generalisation) -> bool:
    return request.across is None


def _over_conditions(request: Generalisation) -> bool:
    return request.across is not None


GENERALISATION = Page(
    Generalisation,
    "Across time",
    [
        Card("map", generalisation.map_panel, on_click=_show_row, when=_over_time, width=7, height=340),
        Card("row", generalisation.row_panel, when=_over_time, width=5, height=340),
        Card("across", cross_condition.curve, on_click=_show_window, when=_over_conditions, width=7),
        Card("conditions", cross_condition.pairs, on_click=_open_transfer, when=_over_conditions, width=5),
    ],
    presets=_transfer_presets,
    questions=[
        "Is the code stable or dynamic over time (temporal generalisation)?",
        "Does a decoder transfer to another condition or session (cross-condition generalisation, CCGP)?",
    ],
)


_WHOLE_RANGE = {"start_ms": None, "stop_ms": None}


def _open_unit(result: Result[Importance], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    row = result.table.loc[[click.custom]].to_dict("records")[0]
    shared = {"label": result.request.label, **_WHOLE_RANGE}
    if result.request.reads_lfp and str(row["unit"]).startswith("LFP "):
        return Link({**shared, "channel": int(row["unit"].removeprefix("LFP "))}, "lfp", row.get("session"))
    return Link({**shared, "unit": row["unit"]}, "psth", row.get("session"))


def _open_group(result: Result[Importance], click: Click) -> Link | None:
    if "groups" not in result.tables or click.custom not in result.tables["groups"].index:
        return None
    name = result.tables["groups"]["group"][click.custom]
    units = {result.request.unit_column: result.facts["group_filters"][name]}
    return Link({"label": result.request.label, "units": units, **_WHOLE_RANGE}, page="timecourse")


IMPORTANCE = Page(
    Importance,
    "Which units",
    [
        Card("patterns", importance.patterns, on_click=_open_unit, width=7, height=310),
        Card("losses", importance.losses, on_click=_open_unit, width=5, height=310),
        Card(
            "groups",
            importance.groups,
            on_click=_open_group,
            when=lambda request: bool(request.unit_column),
            height=280,
        ),
    ],
    questions=["Which units carry the label?", "Which brain area decodes best?"],
)


def _reaction_presets(request: Reaction, context: Context) -> list[tuple[str, Link]]:
    presets, unsplit = [], {"classes": None, "split": None}
    if (reaction_column := context.session.role("reaction_ms")) is not None:
        times = {"label": reaction_column, **unsplit}
        presets += [
            ("Fast against slow", Link(times)),
            ("Outer quartiles", Link({**times, "split": "quartiles"})),
            ("Regression", Link({**times, "regress": True})),
        ]
    if (correct_column := context.session.role("correct")) is not None:
        presets.append(("Correct against error", Link({"label": correct_column, **unsplit, "where": None})))
    return presets


REACTION = Page(
    Reaction,
    "Reaction time",
    [Card("curves", reaction.curves, on_range=set_window), Card("effects", reaction.effects, height=900)],
    presets=_reaction_presets,
    questions=["Does activity predict the reaction time, or errors?"],
)

ENTRY = Entry("Decoding", "timeline", [TIMECOURSE, DECODE, GENERALISATION, IMPORTANCE, REACTION])
