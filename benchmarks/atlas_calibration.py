"""How often an atlas of 16 drifting, information-free sessions has any finding.

    python benchmarks/atlas_calibration.py [STUDIES [SESSIONS]]

For each label order of calibration.py and each speed of drift, STUDIES studies (200) are drawn from SESSIONS
simulated sessions. By default every study has sessions of its own. With fewer, studies share sessions: the
shares are then as unbiased, and less precise. A share above 7% is also given over five times the studies, the
first ones included, since chance alone puts one in 13 of such cases there.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from calibration import DESIGNS, DRIFT, wander

import spikelens
from spikelens.analysis.data.activity import BinnedCounts
from spikelens.analysis.data.clock import ms_to_ticks, seconds_to_ticks
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.study import Source, Study
from spikelens.analysis.methods.atlas.atlas import Atlas
from spikelens.analysis.methods.atlas.gathering import Gathering
from spikelens.analysis.methods.atlas.session import SessionAtlas

SESSIONS, SUBJECTS, UNITS = 16, 4, 20
MOST = 0.07
MEMORIES = {"Random walk": 1.0, "Slow": 0.98, "Fast": 0.9}
FIELDS = {"labels": ["made_up"], "window_ms": 100, "step_ms": 100, "permutations": 99}


def noise(design: str, memory: float, number: int) -> Session:
    """Two areas of 10 units, with Poisson counts of about 4 spikes in each of two windows."""
    rng = np.random.default_rng([list(DESIGNS).index(design), round(100 * memory), number])
    codes = DESIGNS[design](rng)
    rates = 4 * np.exp(DRIFT * wander(rng, (len(codes), UNITS), memory))
    onsets = np.arange(len(codes), dtype=float)
    return Session(
        f"session-{number}",
        pd.DataFrame({"onset": onsets, "made_up": codes}),
        pd.DataFrame({"unit": range(UNITS), "area": np.repeat(["A", "B"], UNITS // 2)}),
        BinnedCounts(
            rng.poisson(rates[..., None].repeat(2, 2)), ms_to_ticks([0, 100, 200]), seconds_to_ticks(onsets)
        ),
    )


def share_with_a_finding(design: str, memory: float, studies: int, numbers: range) -> float:
    """Each session is decoded once, and each study is put together as `atlas` does it."""
    pool, sessions = [noise(design, memory, number) for number in numbers], len(numbers)
    request: Atlas = spikelens.run({"analysis": "atlas", "data": pool[0], **FIELDS}, cache=False).request
    decoded = [spikelens.run(request.recast(SessionAtlas, data=session), cache=False) for session in pool]
    rng, found, dealt = np.random.default_rng(0), 0, []
    while len(dealt) < studies:
        dealt += list(rng.permutation(sessions)[: sessions // SESSIONS * SESSIONS].reshape(-1, SESSIONS))
    for members in dealt[:studies]:
        sources = tuple(
            replace(Source.of(pool[member]), meta={"subject": f"m{place * SUBJECTS // SESSIONS}"})
            for place, member in enumerate(members)
        )
        gathering = Gathering(request, Study("noise", sources), SESSIONS)
        for source, member in zip(sources, members, strict=True):
            gathering.add(source, decoded[member])
        findings = gathering.result(is_finished=True).findings.values()
        found += any(finding.verdict == "supported" for finding in findings)
    return found / studies


def case(design: str, memory: float, studies: int, sessions: int) -> str:
    share = share_with_a_finding(design, memory, studies, range(sessions))
    if share <= MOST:
        return f"{share:.1%}"
    further = [range(run * sessions, (run + 1) * sessions) for run in range(1, 5)]
    shares = [share, *(share_with_a_finding(design, memory, studies, numbers) for numbers in further)]
    return f"{share:.1%}; {np.mean(shares):.1%} of {5 * studies:,}"


def main(studies: int = 200, sessions: int | None = None) -> None:
    print(f"| Label order | {' | '.join(MEMORIES)} |\n|---|---|---|---|")
    for design in DESIGNS:
        cases = [case(design, each, studies, sessions or studies * SESSIONS) for each in MEMORIES.values()]
        print(f"| {design} | {' | '.join(cases)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
