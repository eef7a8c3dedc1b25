"""The one vocabulary of claims: how a test's outcome is worded, and when a winner is named."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..text import as_sentence, counted, joined
from .finding import Finding, verdict_of
from .permutation import ALPHA, TIE

_MOST_NAMED = 4


@dataclass(frozen=True)
class Evidence:
    """The outcome of a test: its p, or else why it could not have passed.

    Parameters
    ----------
    p : float
        Corrected for everything that was searched. NaN counts as no test.
    obstacle : str
        A clause such as "six blocks cannot be told from drift". With one, `p` is not reported.
    """

    p: float = math.nan
    obstacle: str = ""

    @classmethod
    def of_permutations(cls, p: float, permutations: int, tests: int = 1) -> Self:
        """The evidence of a permutation test, which too few permutations cannot pass.

        `tests` is the number that `p` was multiplied by, if it was corrected that way.
        """
        if not permutations:
            return cls(obstacle="not tested")
        if tests / (1 + permutations) > ALPHA + TIE:
            return cls(obstacle=f"{counted(permutations, 'permutation')} cannot reach p ≤ {ALPHA}")
        return cls(float(p))

    @property
    def is_testable(self) -> bool:
        return not self.obstacle and not math.isnan(self.p)

    @property
    def passes(self) -> bool:
        return self.is_testable and self.p <= ALPHA


def all_of(*parts: Evidence) -> Evidence:
    """The evidence that several things hold at once: the largest p, or the first obstacle."""
    untestable = next((part for part in parts if not part.is_testable), None)
    return untestable or Evidence(max(part.p for part in parts))


def claim(statement: str, evidence: Evidence, observed: str, found: str | None = None) -> Finding:
    """Word a statement by its evidence. All three texts are written as for the middle of a sentence.

    Parameters
    ----------
    statement : str
        What was tested, with nothing that was picked from the data: "choice is decodable".
    evidence : Evidence
        The test of that very statement.
    observed : str
        What was measured, claiming nothing: "peak 0.87". It is shown whatever the verdict.
    found : str, optional
        Replaces `statement` if it is supported, with what the test allows: "choice is decodable from 240 ms".

    Returns
    -------
    Finding
        "Choice is decodable from 240 ms; peak 0.87", "No evidence that choice is decodable; peak 0.53"
        or "Peak 0.99; six blocks cannot be told from drift".
    """
    if not evidence.is_testable:
        reason = evidence.obstacle or "the data allows no test"
        return Finding(_clauses(observed or f"whether {statement} is open", reason), "untestable")
    lead = (found or statement) if evidence.passes else f"no evidence that {statement}"
    return Finding(_clauses(lead, observed), verdict_of(evidence.p), float(evidence.p))


def winner(
    noun: str,
    leader: str,
    against_chance: Evidence,
    against_rivals: Mapping[str, Evidence],
    observed: str,
    found: str | None = None,
) -> Finding:
    """Name the best only if it beats chance and every rival; otherwise name those that cannot be told apart.

    Parameters
    ----------
    noun : str
        What is ranked: "area".
    leader : str
        The name of the one with the highest score.
    against_chance : Evidence
        That the leader beats chance, corrected over all that were ranked.
    against_rivals : mapping of str to Evidence
        For each of the others, from the runner-up down: the two-sided test of its difference from the
        leader. These need no correction, since all must pass.
    observed : str
        What was measured, naming no winner: "scores 0.52 to 0.61".
    found : str, optional
        The supported sentence; by default "the best <noun> is <leader>".

    Returns
    -------
    Finding

    References
    ----------
    Hung and Fithian (2019), Rank verification for exponential families, Annals of Statistics 47, 758–782.
    """
    if not against_rivals:
        return claim(f"{leader} beats chance", against_chance, observed)
    if not against_chance.passes:
        return claim(f"any {noun} beats chance", against_chance, observed)
    evidence = all_of(against_chance, *against_rivals.values())
    tied = [rival for rival, test in against_rivals.items() if not test.passes]
    if tied and evidence.is_testable:
        observed = f"{joined([leader, *tied], _MOST_NAMED)} cannot be told apart"
    return claim(f"one {noun} is best", evidence, observed, found or f"the best {noun} is {leader}")


def least_p(p: np.ndarray) -> float:
    """The smallest of p values that are already corrected over each other; NaN if there is none."""
    return float(np.fmin.reduce(np.ravel(p), initial=np.nan))


def _clauses(*clauses: str) -> str:
    return as_sentence("; ".join(filter(None, clauses)))
