"""A small seeded run of the suite that every analysis passes. benchmarks/findings.py is the full one."""

import re
from collections import Counter

import pytest
from conformance import suite

from spikelens.analysis.methods import MODULES
from spikelens.analysis.runtime.dispatch import request_class

CASES = suite.all_cases()
PLANTED = [pytest.param(case, name, id=f"{case}: {name}") for case in CASES for name in case.planted]


def assert_well_worded(result):
    assert result.findings
    for finding in result.findings.values():
        assert finding.text.startswith("No evidence") == (finding.verdict == "no_evidence"), finding
        assert not re.search(
            r"\b(nan|inf|None)\b|\b(is|are|does|do) not (decodable|tuned|transfer)", finding.text
        )


def test_every_analysis_is_in_the_suite():
    assert {case.analysis for case in CASES} == set(MODULES)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_nothing_is_found_where_there_is_nothing(case):
    overall, claims = Counter(), set()
    for scenario in suite.SCENARIOS:
        results = suite.simulate(case, case.world_of(scenario), case.runs)
        for result in results:
            assert_well_worded(result)
            claims |= {name for name, finding in result.findings.items() if finding.p is not None}
        false = suite.false_counts(case, scenario, results)
        assert max(false.values(), default=0) <= suite.most_by_chance(case.runs), (scenario, false)
        overall += false
    assert max(overall.values(), default=0) <= suite.most_by_chance(3 * case.runs), overall
    planted = {name for other in CASES if other.analysis == case.analysis for name in other.planted}
    assert claims <= planted, "each tested finding needs a world in which it is true"
    assert not re.search(r"\b(nan|None)\b|[{}]|_ms\b", results[0].methods())


@pytest.mark.parametrize(("case", "name"), PLANTED)
def test_a_planted_effect_is_found_whatever_the_seed(case, name):
    data = case.planted[name].make(0)
    assert suite.verdicts_by_seed(case, data, name, seeds=2) == {"supported"}
    if "permutations" in request_class(case.analysis).model_fields:
        too_few = case.run(data, permutations=9)
        assert_well_worded(too_few)
        assert name not in too_few.findings or too_few.findings[name].verdict != "no_evidence"
