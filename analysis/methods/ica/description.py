"""The methods paragraph of the `ica` analysis."""

from collections.abc import Mapping
from typing import Any

from ...core.problem.description import describe_nulls
from ...core.trials import describe_trials
from ...text import counted, joined
from ...wording.literature import cite


def describe_demixing(request: Any, facts: Mapping[str, Any]) -> str:
    """What ran, from a resolved `Ica` and its Result's facts."""
    algorithm = f"FastICA {cite('Hyvärinen, 1999')}"
    if request.algorithm == "potts":
        algorithm = (
            f"a reconstruction of PottsICA {cite('Wu and Chiu, 2001')}, with 24 soft bins and β from 1 to 10"
        )
    sentences = [describe_trials(request, facts)]
    if facts["candidates"] > facts["units"]:
        sentences.append(
            f"Of {facts['candidates']:,} units, we took those that fired in the most conditions and whose "
            "time courses agreed best between alternate trials."
        )
    sentences.append(
        f"In each condition, the mean rates of units {joined(facts['unit_ids'], facts['units'])} in "
        f"{request.bin_ms:g} ms bins were fitted by a cubic smoothing spline (half amplitude at a period of "
        f"{facts['spline_ms']:.0f} ms) and demixed by {algorithm}. The dependency removed was "
        "Σ H(rate) + ln|det W| − Σ H(source)."
    )
    if request.surrogates:
        sentences.append(
            f"It was compared with {counted(request.surrogates, 'surrogate')} of curves shifted circularly "
            "against one another, and p was corrected over conditions by each shift's maximum "
            f"{cite('Nichols and Holmes, 2002')}."
        )
    if facts.get("ranked"):
        sentences.append(
            "A condition was called the most dependent if, at equal numbers of trials, it exceeded every "
            f"other {cite('Hung and Fithian, 2019')}, by two-sided t tests with standard errors from a "
            f"jackknife over trials {cite('Efron and Stein, 1981')}."
        )
    if "separation_nulls" in facts:
        sentences.append(
            "Separation was the share of single trials' variance that lay between conditions (ε²), "
            "from {:g} to {:g} ms.".format(*request.separation_ms)
        )
    if nulls := facts.get("separation_nulls"):
        sentences.append(
            f"It was tested against the highest ε² of any weighted sum of the units {cite('Roy, 1953')} "
            f"in {nulls}. {describe_nulls(nulls, None)}"
        )
    return " ".join(sentences)
