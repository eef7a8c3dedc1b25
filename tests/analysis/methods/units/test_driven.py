import numpy as np
import pytest
from synthetic import session_from_rates

import spikelens

EDGES_MS = np.arange(-1000, 1001, 20)
TIME_MS = EDGES_MS[:-1] + 10


def driven(rates_hz, seed=0, trials=200, **fields):
    rates_hz = np.broadcast_to(rates_hz, (trials, *rates_hz.shape))
    session = session_from_rates(rates_hz, EDGES_MS, {"stimulus": np.arange(trials) % 2}, seed)
    return spikelens.run({"analysis": "driven", "data": session, **fields}, cache=False)


def test_late_rises_and_falls_are_found_on_a_ramp():
    rates_hz = np.tile(20 + TIME_MS / 100, (6, 1))
    rates_hz[:2, (TIME_MS > 250) & (TIME_MS < 500)] += 14
    rates_hz[2, (TIME_MS > 120) & (TIME_MS < 260)] -= 14
    result = driven(rates_hz)
    assert result.table["direction"].tolist() == ["rises"] * 2 + ["falls"] + ["none"] * 3
    assert result.table["start_ms"][0] >= 200
    assert result.finding.text == "Onset drives 3 of 6 units: the rate rises in 2 and falls in 1"
    assert "linear trend" in result.methods()


@pytest.mark.parametrize(
    "course_hz",
    [15 + TIME_MS / 100, 15 - TIME_MS / 100, 15 + TIME_MS.clip(max=0) / 100, np.full(len(TIME_MS), 0.3)],
    ids=["rising", "falling", "levelling off", "sparse"],
)
def test_a_baseline_that_runs_its_course_is_no_response(course_hz):
    results = [driven(np.tile(course_hz, (20, 1)), seed, 100) for seed in range(8)]
    assert sum(result.finding.verdict == "supported" for result in results) <= 1


def test_time_in_which_no_spike_was_saved_is_no_baseline():
    result = driven(np.tile(20.0 * (np.abs(TIME_MS) < 420), (5, 1)))
    assert result.request.range_ms == (-400, 400)
    assert not result.table["driven"].any()


def test_prefrontal_units_rise_and_fall(recordings):
    result = spikelens.run({"analysis": "driven", "data": recordings / "prefrontal-two-step/charlie-07"})
    directions = result.table["direction"].value_counts()
    assert result.finding.verdict == "supported"
    assert directions["rises"] >= 12 and directions["falls"] >= 8
