"""Significance, latencies and signatures, and that every card can be drawn."""

import numpy as np
import pandas as pd
import pytest
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.data.references import open_data
from spikelens.analysis.methods.scalespace.cohort import Cohort
from spikelens.analysis.methods.scalespace.scalespace import ScaleSpace
from spikelens.analysis.methods.scalespace.summaries import latencies_ms
from spikelens.analysis.runtime.run import Runner
from spikelens.analysis.stats.finding import Finding
from spikelens.dashboard.pages.scalespace import JOINT, SCALESPACE, SIGNATURES

DEMO = "demo-v1/monkey-a-2024-05-06"
# Cassidente, Yan and Lee (2000), Table 1: by window length, the rates at the last of these end times.
TABLE_1_ENDS_MS = [40, 50, 60, 80, 100, 150, 200]
TABLE_1 = {
    5: [0.49, 0.80, 0.77, 0.54, 0.52, 0.43, 0.51],
    10: [0.50, 0.81, 0.83, 0.60, 0.52, 0.58, 0.57],
    15: [0.85, 0.90, 0.73, 0.56, 0.62, 0.53],
    20: [0.84, 0.88, 0.81, 0.55, 0.63, 0.53],
    25: [0.88, 0.88, 0.57, 0.63, 0.50],
    60: [0.86, 0.56, 0.55],
    100: [0.80, 0.60],
    150: [0.73],
}


@pytest.mark.parametrize(("criterion", "expected_ms"), [(0.9, (60, 15)), (0.8, (50, 10))])
def test_table_1_of_the_paper(criterion, expected_ms):
    rates, ends, lengths = np.array(
        [
            (rate, end, length)
            for length, row in TABLE_1.items()
            for rate, end in zip(row, TABLE_1_ENDS_MS[-len(row) :], strict=True)
        ]
    ).T
    assert latencies_ms(rates - 0.5, ends, lengths, criterion) == expected_ms


def test_planted_signatures_and_latencies_are_recovered():
    request = {"analysis": "signatures", "data": DEMO, "permutations": 39, "criterion": 0.5}
    result = spikelens.run(request)
    units = result.table.merge(open_data(DEMO).load().units, on="unit")

    assert (units["signature"] == units["true_pattern_signature"]).mean() >= 0.9
    assert (units["second_signature"] == units["true_figure_ground_signature"]).mean() >= 0.9
    abrupt = units[units["true_pattern_signature"].isin(["sharp fall", "gradual decay"])]
    assert (abrupt["earliest_ms"] - abrupt["true_pattern_latency_ms"]).between(0, 35).all()
    assert (abrupt["onset_ms"] - abrupt["true_pattern_latency_ms"]).between(-5, 5).all()
    assert result.findings["order"].text.startswith("Pattern is signalled before figure ground")
    strict = spikelens.run({**request, "criterion": 0.9}).table
    late = units.assign(second_earliest_ms=strict["second_earliest_ms"]).dropna(
        subset=["second_earliest_ms", "true_figure_ground_latency_ms"]
    )
    assert (late["second_earliest_ms"] > late["true_figure_ground_latency_ms"]).all()
    combinations = result.tables["combinations"].set_index(["signature", "second_signature"])["units"]
    assert combinations.to_dict() == units.groupby(["signature", "second_signature"]).size().to_dict()


@pytest.mark.parametrize("drift", [False, True], ids=["steady", "drifting, with labels in blocks"])
def test_about_5_percent_of_noise_units_at_most_get_a_latency(drift):
    rng, found = np.random.default_rng(0), []
    for seed in range(6):
        labels = np.repeat(rng.permutation(np.arange(28) % 2), 8) if drift else rng.integers(2, size=224)
        rates = 20 * np.exp(drift * rng.normal(0, 0.06, (224, 100, 1)).cumsum(axis=0))
        session = session_from_rates(rates, [0, 200], {"stimulus": labels}, seed)
        grid = {"start_ms": 0, "stop_ms": 200, "step_ms": 25, "windows_ms": [25, 50, 100]}
        result = spikelens.run({"analysis": "scalespace", "data": session, "permutations": 39, **grid})
        found.append(result.tables["latencies"])
    units = pd.concat(found)
    assert units["p"].notna().all()
    assert units["earliest_ms"].notna().mean() <= 0.065
    assert (units["earliest_ms"].isna() == units["smallest_window_ms"].isna()).all()


def test_a_label_that_cannot_be_told_from_time_gets_no_latency():
    labels = np.repeat([0, 1, 0, 1], 20)
    session = session_from_rates(10.0 + 50 * labels[:, None, None], [0, 500], {"stimulus": labels})
    result = spikelens.run({"analysis": "scalespace", "data": session})
    assert result.table["score"].max() > 0.9 and result.table["p"].isna().all()
    assert result.tables["latencies"]["earliest_ms"].isna().all()
    assert any("too few blocks" in note for note in result.notes)
    assert {finding.verdict for finding in result.findings.values()} == {"untestable"}
    assert "four blocks cannot be told from drift" in result.finding.text


def test_maps_come_first_and_the_permutations_run_once(monkeypatch):
    calls, tests = [], Cohort.null_peaks
    monkeypatch.setattr(Cohort, "null_peaks", lambda *arguments: calls.append(1) or tests(*arguments))
    partials, request = [], ScaleSpace(data=planted_session(seed=7), permutations=19)
    result = Runner(on_partial=partials.append).run(request)

    assert partials[0].table["p"].isna().all() and result.table["p"].notna().all()
    pd.testing.assert_series_equal(partials[0].table["score"], result.table["score"])
    lenient = spikelens.run(request.replace(criterion=0.5, unit=3, end_ms=200, length_ms=50))
    assert (lenient.tables["latencies"]["earliest_ms"] < result.tables["latencies"]["earliest_ms"]).all()
    assert len(calls) == 1


def draw_cards(page, **fields):
    results = []
    results.append(Runner(on_partial=results.append).run(page.request(**fields)))
    for result in results:
        assert result.request.methods_text(result.facts)
        for card in page.cards:
            panel = card.draw(spikelens.run(card.request(result)) if card.request else result)
            if panel is None:
                assert result.facts["units"] == 1
                continue
            assert isinstance(panel.heading, Finding)
            assert not {"nan", "cell"} & set(f"{panel.title} {panel.footnote}".split())
    return results[-1]


@pytest.mark.parametrize("page", [SCALESPACE, SIGNATURES, JOINT], ids=lambda page: page.name)
@pytest.mark.parametrize(
    ("session", "fields"),
    [
        ("premotor-decision", {"label": "choice"}),
        ("prefrontal-two-step/charlie-07", {"label": "reward_code", "align": "reinforcer_time"}),
    ],
)
def test_real_recordings_have_significant_maps(recordings, page, session, fields):
    result = draw_cards(page, data=recordings / session, permutations=19, step_ms=100, **fields)
    assert (result.tables.get("map", result.table)["p"] <= 0.05).any()


@pytest.mark.parametrize("page", [SCALESPACE, SIGNATURES, JOINT], ids=lambda page: page.name)
@pytest.mark.parametrize(
    "fields", [{}, {"units": [0], "windows_ms": [400], "step_ms": 400}, {"permutations": 0}]
)
def test_cards_are_drawn_for_silence_and_for_a_single_window(page, fields):
    labels = np.random.default_rng(0).integers(2, size=(2, 40))
    session = session_from_rates(np.zeros((40, 2, 1)), [0, 400], {"a": labels[0], "b": labels[1]})
    result = draw_cards(page, data=session, start_ms=0, stop_ms=400, **{"permutations": 19, **fields})
    assert (result.tables["map" if page is JOINT else "maps"]["score"] == 0.5).all()
