"""Testing whether one setting, arm, session or group scores above another, and above chance."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ...core.context import Context
from ...core.sessions import key_text
from ...stats.claims import Evidence, all_of, winner
from ...stats.finding import Finding
from ...stats.paired import cross_validated_t_test, t_test, welch_test
from ...text import counted
from ...wording.literature import cite
from .averaging import is_quick, without_draws
from .points import Point
from .scores import STRETCHES, Score

Replicate = Literal["subject", "session"]
FEWEST_REPLICATES = 3
PEAKS_OBSTACLE = "peaks are optimistic, and allow no test"
_MOST_PERMUTED_SESSIONS = 6


class Entry(NamedTuple):
    """One session's score for one of the things that are ranked."""

    name: str
    session: str
    subject: str
    score: Score
    point: Point

    @classmethod
    def of(cls, name: str, point: Point, score: Score) -> "Entry":
        return cls(name, point.source.short_name, key_text(point.source, "subject"), score, point)


class Difference(NamedTuple):
    """The second less the first, on the scale above chance, with its two-sided test."""

    size: float
    evidence: Evidence
    scope: str  # whom the test speaks for: "across 6 animals", "in these two animals"


def scope_of(subjects: Iterable[str], sessions: int, over: str) -> str:
    """Only a test over subjects speaks for more than the animals or sessions that were recorded."""
    named = set(subjects) - {""}
    if over == "subject":
        return f"across {counted(len(named), 'animal')}"
    count, noun = (len(named), "animal") if over == "session" and named else (sessions, "session")
    return f"in this {noun}" if count == 1 else f"in these {'two' if count == 2 else count} {noun}s"


def difference(
    first: Sequence[Entry], second: Sequence[Entry], replicate: Replicate, same_recording: bool = True
) -> Difference:
    """Test two sets of scores over subjects, or else over sessions, or else over stretches of trials.

    Parameters
    ----------
    first, second : sequence of Entry
        If they have sessions in common, only those are used.
    replicate : {"subject", "session"}
        The widest level that is tried. A level needs three members.
    same_recording : bool
        False for conditions that were recorded at different times. Trials are then no replicates of
        their difference, so two pairs are tested as sessions, and one allows no test.

    Returns
    -------
    Difference
    """
    if shared := {entry.session for entry in first} & {entry.session for entry in second}:
        first, second = ([entry for entry in side if entry.session in shared] for side in (first, second))
    subjects, sessions = (
        [entry.subject for entry in (*first, *second)],
        {entry.session for entry in (*first, *second)},
    )
    for over in ("subject", "session") if replicate == "subject" else ("session",):
        fewest = FEWEST_REPLICATES if same_recording or over == "subject" else 2
        if tested := _over_replicates(_means(first, over), _means(second, over), fewest):
            return Difference(tested[0], Evidence(tested[1]), scope_of(subjects, len(sessions), over))
    size = mean_above_chance(second) - mean_above_chance(first)
    if not same_recording:
        return Difference(size, Evidence(obstacle="one pair allows no test"), "")
    by_stretch = _by_stretch(second) - _by_stretch(first)
    p = cross_validated_t_test(by_stretch)[1] if by_stretch.mean() * size > 0 else 1.0
    return Difference(size, Evidence(p), scope_of(subjects, len(sessions), "stretch"))


def mean_above_chance(entries: Sequence[Entry]) -> float:
    """The mean over subjects of each one's mean over sessions."""
    return float(np.mean(list((_means(entries, "subject") or _means(entries, "session")).values())))


def against_chance(entries: Sequence[Entry], searched: int, context: Context) -> Evidence:
    """That these sessions score above chance, as the best of `searched`, and not by drift."""
    t, two_sided = cross_validated_t_test(_by_stretch(entries))
    evidence = Evidence(min(1.0, searched * (two_sided / 2 if t > 0 else 1 - two_sided / 2)))
    return all_of(evidence, _against_drift(entries, context)) if evidence.passes else evidence


def best_of(
    entries: Sequence[Entry],
    noun: str,
    found: str,
    replicate: Replicate,
    context: Context,
    chance: Evidence | None = None,
) -> Finding:
    """Name the best of what the entries name, if it beats chance and every other.

    Parameters
    ----------
    entries : sequence of Entry
    noun : str
        What is ranked: "window length".
    found : str
        The words before the winner's name: "choice is decoded best with".
    replicate : {"subject", "session"}
    context : Context
        Runs the leader's permutation test.
    chance : Evidence, optional
        A test that the label is decodable, to use in place of that one.

    Returns
    -------
    Finding
    """
    named = defaultdict(list)
    for entry in entries:
        named[entry.name].append(entry)
    means = {name: mean_above_chance(own) for name, own in named.items()}
    leader, *rivals = sorted(means, key=lambda name: -means[name])
    observed = _range_text(named, means)
    if any(entry.score.by_stretch is None for entry in entries):
        return winner(noun, leader, Evidence(obstacle=PEAKS_OBSTACLE), {}, observed)
    chance = chance or against_chance(named[leader], len(named), context)
    leads = {rival: difference(named[rival], named[leader], replicate) for rival in rivals}
    tests = {rival: lead.evidence if lead.size > 0 else Evidence(1.0) for rival, lead in leads.items()}
    scope = leads[rivals[0]].scope if rivals else ""
    return winner(noun, leader, chance, tests, observed, f"{found} {leader}, {scope}")


def describe_tests(facts: Mapping[str, Any], replicate: Replicate) -> str:
    """How two scores were told apart, for a paper's methods."""
    if replicate == "subject" and facts.get("subjects", 0) >= FEWEST_REPLICATES:
        return "Differences were tested by two-sided t tests over the animals' mean scores."
    if facts.get("sessions", 0) >= FEWEST_REPLICATES:
        return "Differences were tested by two-sided t tests over sessions."
    return f"Differences were tested by two-sided {_STRETCH_TEST}."


def describe_chance_test() -> str:
    return (
        f"The leader was tested against chance by one-sided {_STRETCH_TEST} and Bonferroni's correction, "
        "and, if that passed, against drift-safe permutations of the labels in up to "
        f"{_MOST_PERMUTED_SESSIONS} sessions, combined by Fisher's method."
    )


def describe_ranking(facts: Mapping[str, Any], replicate: Replicate, noun: str, condition: str = "") -> str:
    """The whole test of `best_of`, for a paper's methods."""
    rule = f"A best {noun} was named only if it beat chance and every other {cite('Hung and Fithian, 2019')}."
    # Sessions that are ranked are no replicates of each other.
    tests = describe_tests({} if noun == "session" else facts, replicate)
    return " ".join(filter(None, [rule, condition, tests, describe_chance_test()]))


_STRETCH_TEST = (
    f"t tests of balanced accuracy (for a regression, R²) over {STRETCHES} consecutive stretches of held-out "
    f"trials, with the variance corrected for overlapping training sets {cite('Nadeau and Bengio, 2003')}"
)


def _means(entries: Sequence[Entry], over: str) -> dict[str, float]:
    """Each session's or named subject's mean above chance. A session counts once within its subject."""
    by_session = defaultdict(list)
    for entry in entries:
        by_session[entry.session, entry.subject].append(entry.score.above_chance)
    members = defaultdict(list)
    for (session, subject), values in by_session.items():
        members[subject if over == "subject" else session].append(sum(values) / len(values))
    return {name: sum(values) / len(values) for name, values in members.items() if name}


def _over_replicates(
    first: dict[str, float], second: dict[str, float], fewest: int
) -> tuple[float, float] | None:
    """The mean difference and its p: paired, or Welch's if no member is on both sides. None if too few."""
    shared = [name for name in first if name in second]
    if len(shared) >= fewest:
        differences = np.array([second[name] - first[name] for name in shared])
        return float(differences.mean()), t_test(differences)[1]
    if shared or min(len(first), len(second)) < 2:
        return None
    before, after = np.array(list(first.values())), np.array(list(second.values()))
    return float(after.mean() - before.mean()), welch_test(after, before)[1]


def _by_stretch(entries: Sequence[Entry]) -> np.ndarray:
    return np.asarray(
        np.mean([entry.score.by_stretch for entry in entries if entry.score.by_stretch is not None], axis=0)
    )


def _against_drift(entries: Sequence[Entry], context: Context) -> Evidence:
    """The permutation test of `decode` on a few evenly spaced sessions, combined by Fisher's method.

    Two sessions often settle it, so they are looked at first. p is corrected for the second look.
    """
    from scipy.stats import combine_pvalues

    requests = list({entry.session: entry.point.request for entry in entries}.values())
    requests = requests[:: -(-len(requests) // _MOST_PERMUTED_SESSIONS)]
    looks = [requests[:2], requests[2:]] if len(requests) > 2 else [requests]
    p, evidence = list[float](), Evidence(obstacle="the label comes in too few blocks to be told from drift")
    for look in looks:
        p += [own for request in look if not np.isnan(own := _permutation_p(request, context))]
        if p and (evidence := Evidence(min(1.0, len(looks) * float(combine_pvalues(p).pvalue)))).passes:
            break
    return evidence


def _permutation_p(request: Any, context: Context) -> float:
    untested = without_draws(request).replace(permutations=0)
    return float(
        context.run(untested.replace(permutations=99 if is_quick(untested) else 39)).table["p"].iloc[0]
    )


def _range_text(named: dict[str, list[Entry]], means: dict[str, float]) -> str:
    """As in "scores 0.52 to 0.61"; with several chance levels, on the scale above chance."""
    levels = {entry.score.chance for own in named.values() for entry in own}
    chance = min(levels) if len(levels) == 1 else 0
    ends = dict.fromkeys(
        f"{chance + end * (1 - chance):z.2f}" for end in (min(means.values()), max(means.values()))
    )
    return f"scores {' to '.join(ends)}{'' if len(levels) == 1 else ' of the way from chance to 1'}"
