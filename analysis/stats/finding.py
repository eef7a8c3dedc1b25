"""A Finding: a sentence, and what a test says of that sentence."""

from dataclasses import dataclass
from typing import Literal

from ..text import as_sentence
from .permutation import ALPHA

Verdict = Literal["supported", "no_evidence", "untestable", "descriptive"]


@dataclass(frozen=True)
class Finding:
    """One sentence of a Result. Make it with `described`, or with a function of `stats.claims`.

    Parameters
    ----------
    text : str
        The sentence, fit for a figure's title.
    verdict : str
        "supported" if its test passes at 0.05, "no_evidence" if the test could have passed and did not,
        "untestable" if it could not have, and "descriptive" if the sentence claims nothing.
    p : float or None
        Corrected for everything that was searched. Only the first two verdicts have one.
    """

    text: str
    verdict: Verdict
    p: float | None = None

    def __post_init__(self) -> None:
        by_p = ("untestable", "descriptive") if self.p is None else (verdict_of(self.p),)
        if self.verdict not in by_p:
            raise ValueError(f"A finding with p = {self.p} cannot be {self.verdict}: {self.text}")

    def __str__(self) -> str:
        return self.text


UNFINISHED = Finding("Still computing", "untestable")


def verdict_of(p: float) -> Verdict:
    return "supported" if p <= ALPHA else "no_evidence"


def described(text: str) -> Finding:
    """A finding that claims nothing: a count, a setting, or what a figure shows.

    Parameters
    ----------
    text : str
        Such as "39 units, 558 trials". It names no winner and no effect.

    Returns
    -------
    Finding
    """
    return Finding(as_sentence(text), "descriptive")
