"""What a comparison of two arms finds, and how it was made, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.result import Result
from ...stats.claims import Evidence, claim
from ...stats.corrections import holm
from ...stats.finding import Finding, described
from ...text import counted, joined
from ...wording.columns import noun, value_name
from ...wording.literature import cite
from ..population.decode import Decode
from .description import decoded_noun, describe_sessionwise, describe_values
from .naming import setting_words
from .ranking import (
    FEWEST_REPLICATES,
    Difference,
    Entry,
    against_chance,
    describe_chance_test,
    describe_tests,
    difference,
    mean_above_chance,
)

_MOST_GROUPS_NAMED = 4


def arm_names(vary: str, values: Sequence[Any]) -> list[str]:
    """As they read in a sentence: "passive", "LDA", "bin 10 ms", "ACC"."""
    if vary in Decode.model_fields:
        return [setting_words(Decode, {vary: value}) for value in values]
    return [value_name(vary, value) for value in values]


def order_note(vary: str, always_first: str | None) -> list[str]:
    if always_first is None:
        return []
    return [f"In every pair {always_first} came first, so {noun(vary)} cannot be told from order or time."]


def comparison_findings(
    result: Result[Any], entries: Sequence[Entry], context: Context
) -> dict[str, Finding]:
    """The test of the difference, as `best`, and the headings of the subjects' means and of the tests."""
    first, second = result.facts["arm_names"]
    subjects = counted(result.table["subject"].nunique(), "animal")
    return {
        "best": _better_arm(result, entries, context),
        "subjects": described(f"{second} minus {first}, in each of {subjects}"),
        "tests": described(f"{second} minus {first}: paired tests over pairs and over animals"),
    }


def _better_arm(result: Result[Any], entries: Sequence[Entry], context: Context) -> Finding:
    """Each group is tested on its own, with Holm's correction. An arm that wins must also beat chance."""
    request, facts, group_of_pair = (
        result.request,
        result.facts,
        dict(result.table[["pair", "group"]].to_numpy()),
    )
    sides = {group: (list[Entry](), list[Entry]()) for group in group_of_pair.values()}
    for entry in entries:
        if entry.session in group_of_pair:
            sides[group_of_pair[entry.session]][facts["arms"].index(entry.name)].append(entry)
    tests = {
        group: difference(*both, request.replicate, not facts["matched"]) for group, both in sides.items()
    }
    testable = [group for group, test in tests.items() if test.evidence.is_testable]
    for group, p in zip(testable, holm([tests[group].evidence.p for group in testable]), strict=True):
        evidence = Evidence(float(p))
        if evidence.passes:
            chance = against_chance(sides[group][tests[group].size > 0], 2, context)
            evidence = evidence if chance.passes else chance
        tests[group] = tests[group]._replace(evidence=evidence)
    strongest = min(tests.values(), key=lambda test: test.evidence.p if test.evidence.is_testable else np.inf)
    first, second = facts["arm_names"]
    if facts["vary"] == "label":
        statement = f"{first} and {second} differ in how well they are decoded"
    else:
        statement = f"{decoded_noun(request)} decoding differs between {first} and {second}"
    scope = f", {strongest.scope}" if strongest.scope else ""
    if len(sides) > 1:
        statement += f" in any of {len(sides)} groups"
        observed = "" if strongest.evidence.is_testable else f"{len(sides)} groups"
    else:
        observed = _both_scores(result, *next(iter(sides.values())))
    if not strongest.evidence.is_testable and facts["vary"] != "label":
        observed = f"{decoded_noun(request)} decoding: {observed}"
    if facts["always_first"]:
        observed = "; ".join(filter(None, [observed, f"{facts['always_first']} always came first"]))
    return claim(statement + scope, strongest.evidence, observed, _who_wins(result, tests))


def _both_scores(result: Result[Any], *sides: Sequence[Entry]) -> str:
    chance = result.facts.get("chance", 0)
    means = (chance + (1 - chance) * mean_above_chance(side) for side in sides)
    both = " and ".join(
        f"{mean:z.2f} ({name})" for mean, name in zip(means, result.facts["arm_names"], strict=True)
    )
    return both if "chance" in result.facts else f"{both} of the way from chance to 1"


def _who_wins(result: Result[Any], tests: Mapping[str, Difference]) -> str:
    won = {group: test for group, test in tests.items() if test.evidence.passes}
    scopes, clauses = {test.scope for test in won.values()}, list[str]()
    for winner in (1, 0):
        if not (groups := [group for group, test in won.items() if (test.size > 0) == winner]):
            continue
        better, worse = (result.facts["arm_names"][arm] for arm in (winner, 1 - winner))
        clause = f"{better} beats {worse} at decoding {decoded_noun(result.request)}"
        if result.facts["vary"] == "label":
            clause = f"{better} is decoded better than {worse}"
        named = [group if len(scopes) == 1 else f"{group} ({won[group].scope})" for group in groups]
        where = f" for {joined(named, _MOST_GROUPS_NAMED)}" if len(tests) > 1 else ""
        clauses.append(f"{'the reverse holds' if clauses else clause}{where}")
    return ", and ".join(clauses) + (f", {scopes.pop()}" if len(scopes) == 1 else "")


def pair_finding(result: Result[Any], sides: pd.DataFrame) -> Finding:
    """The two scores of one pair, from its rows of the table `sides`."""
    names, first = dict(zip(result.facts["arms"], result.facts["arm_names"], strict=True)), sides.iloc[0]
    chance = "" if "chance" in result.facts else ", chance {:.2f}"
    both = " and ".join(
        f"{side.score:.2f} ({names[side.arm]}{chance.format(side.chance)})" for side in sides.itertuples()
    )
    return described(f"{day_name(first['subject'], first['date'], first['pair'])}: {both}")


def day_name(subject: str, date: str, pair: str) -> str:
    return f"{subject}, {date}" if subject and date else pair


def describe_comparison(request: Any, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the decoding, the pairing and the tests."""
    sentences, (first, second) = [describe_sessionwise(request, facts)], facts["arm_names"]
    tests = describe_tests(facts, request.replicate)
    if facts["matched"]:
        lost = "" if request.keep_lost_units else " A unit that was lost on either side was left out of both."
        sentences.append(
            f"Recordings in the {first} and {second} conditions were paired by animal and day, or as "
            f"blocks of one session, with the same units and classes on both sides.{lost}"
        )
        sentences += order_note(facts["vary"], facts["always_first"])
        if request.replicate == "session" or facts.get("subjects", 0) < FEWEST_REPLICATES:
            tests = "Differences were tested by a two-sided t test over pairs, where there were several."
    else:
        arms = describe_values(Decode, facts["vary"], request.values)
        sentences.append(f"Each session was decoded in two ways, with {arms}.")
    sentences.append(tests)
    if facts["groups"] > 1:
        sentences.append(
            f"Each of {facts['groups']} groups was tested, with Holm's correction {cite('Holm, 1979')}."
        )
    return " ".join([*sentences, describe_chance_test()])
