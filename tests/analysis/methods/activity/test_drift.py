from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from synthetic import session_from_rates

import spikelens
from spikelens.analysis.data.references import open_data
from spikelens.analysis.stats.trends import associate, fit_lines, trend_p
from spikelens.dashboard.pages.clusters import ASSOCIATION
from spikelens.dashboard.pages.recordings import DRIFT

EDGES_MS = [-400, 0, 400, 800, 1400]


def run(analysis, data, **fields):
    return spikelens.run({"analysis": analysis, "data": data, **fields}, cache=False)


def drifting_session(linked):
    """Three response types of eight units; the first type's units rise if `linked`, else half of each."""
    types = np.arange(24) % 3
    rising = types == 0 if linked else np.arange(24) % 2 == 0
    gain = 1 + np.linspace(-0.3, 0.3, 100)[:, None] * np.where(rising, 1, -1)
    rates = gain[..., None] * 10 * (1 + 3 * np.eye(4)[types + 1])
    return session_from_rates(rates, EDGES_MS, {}, units={"channel": np.arange(24) // 2})


@given(st.integers(0, 999))
def test_lines_match_scipy_over_the_recorded_trials(seed):
    rng = np.random.default_rng(seed)
    numbers = np.cumsum(rng.integers(1, 4, 30))
    rates = np.where(rng.random((30, 2)) < 0.2, np.nan, rng.random((30, 2)))
    lines, seen = fit_lines(numbers, rates), np.isfinite(rates[:, 1])
    expected = stats.linregress(numbers[seen], rates[seen, 1])
    assert (lines.slope[1], lines.intercept[1], lines.r[1]) == pytest.approx(expected[:3])


def test_constant_rates_are_level():
    lines = fit_lines(np.arange(1, 8), np.tile([0, 1 / 3, 0.7], (7, 1)))
    assert not lines.slope.any() and not lines.r.any()


def test_drift_is_found_in_the_epoch_where_it_was_planted():
    rates = np.full((300, 2, 4), 20.0)
    rates[:, 0, 2] += 0.2 * np.arange(300)
    rates[:, 1] = 0
    session = session_from_rates(rates, EDGES_MS, {})
    onsets = session.trials["onset"]
    go = (onsets + 0.8).mask(np.arange(300) % 10 == 0)
    result = run("drift", replace(session, trials=session.trials.assign(cue_time=onsets + 0.4, go_time=go)))
    epochs = result.tables["epochs"].query("unit == 0").set_index("epoch")
    assert list(epochs.index) == ["whole trial", "before onset", "onset to cue", "cue to go", "after go"]
    assert epochs["slope_hz_per_trial"].tolist() == pytest.approx([0.2 * 0.4 / 1.5, 0, 0, 0.2, 0], abs=0.02)
    assert epochs["trials"].tolist() == [300, 300, 300, 270, 270]
    assert not result.tables["epochs"].query("unit == 1")[["slope_hz_per_trial", "r"]].any(axis=None)


def test_opposite_drifts_are_counted_apart():
    gain = 1 + np.linspace(-0.3, 0.3, 100)[:, None] * np.repeat([1, -1, 0], [5, 3, 8])
    result = run("drift", session_from_rates(30 * gain[..., None], [-400, 1400], {}))
    assert result.finding.text == "Of 16 units, 5 rise and 3 fall in rate over the session"
    panel = DRIFT.cards[1].draw(replace(result, request=result.request.replace(unit=12)))
    assert panel.title.startswith("No evidence that unit 12 drifts")
    with pytest.raises(spikelens.InputError, match="not among"):
        DRIFT.cards[1].draw(replace(result, request=result.request.replace(unit=99)))


def test_a_trend_is_tested_on_the_means_of_stretches():
    rates = np.random.default_rng(0).random((100, 3))
    expected = stats.linregress(np.arange(20), rates[:, 1].reshape(20, 5).mean(axis=1)).pvalue
    assert trend_p(np.arange(100), rates)[1] == pytest.approx(expected)


def test_the_demo_drift_is_recovered_and_unrelated_to_type():
    planted = open_data("demo-prefrontal").sources[0].load().units["true_drift_hz"] / 870
    assert run("drift", "demo-prefrontal").table["slope_hz_per_trial"].corr(planted) > 0.97
    assert run("association", "demo-prefrontal").table["p"].min() > 0.05


def test_unordered_trials_have_no_drift():
    session = replace(drifting_session(True), meta={"ordered": False})
    for analysis in ("drift", "association"):
        with pytest.raises(spikelens.InputError, match="order"):
            run(analysis, session)
    assert "slope_hz_per_trial" not in run("clusters", session).table


@pytest.mark.parametrize("statistic", ["rising", "slopes"])
@pytest.mark.parametrize("electrodes", [None, np.array([5, 2, 5, 2, 7, 9, 1])])
def test_p_matches_listing_every_permutation(statistic, electrodes):
    clusters, slopes = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([2.0, 1, 3, -1, 0.5, -2, -4])

    def measure(values):
        groups = [values[clusters == cluster] for cluster in range(3)]
        if statistic == "rising":
            return np.std([np.mean(group > 0) for group in groups], ddof=1)
        return 1 - sum(len(group) * group.var() for group in groups) / (7 * values.var())

    orders = np.array(list(permutations(range(7))))
    if electrodes is not None:
        moved = electrodes[orders]
        orders = orders[(moved[:, 0] == moved[:, 2]) & (moved[:, 1] == moved[:, 3])]
    exact = np.mean([measure(slopes[order]) >= measure(slopes) - 1e-9 for order in orders])
    test = associate(clusters, slopes, statistic, 100_000, np.random.default_rng(0), electrodes)
    assert test.observed == pytest.approx(measure(slopes))
    assert test.p == pytest.approx(exact, abs=0.005)


@pytest.mark.parametrize("statistic", ["rising", "slopes"])
def test_calibration_with_independent_units_and_with_shared_electrodes(statistic):
    rng, p = np.random.default_rng(1), []
    for _ in range(600):
        electrodes = np.repeat(np.arange(20), rng.integers(1, 6, 20))
        count = len(electrodes)
        independent = rng.integers(6, size=count), rng.normal(size=count)
        shared = rng.integers(6, size=20)[electrodes], rng.normal(size=20)[electrodes] + independent[1] / 4
        cases = (independent, None), (shared, electrodes), (shared, None)
        p.append([associate(*data, statistic, 199, rng, blocks).p for data, blocks in cases])
    units, whole_electrodes, ignoring_electrodes = np.mean(np.array(p) <= 0.05, axis=0)
    assert 0.025 < units < 0.075
    assert 0.025 < whole_electrodes < 0.075
    assert ignoring_electrodes > 0.4


def test_a_planted_link_is_found():
    linked, unlinked = (
        run("association", drifting_session(each), clusters=3).table for each in (True, False)
    )
    assert linked["shuffled"].tolist() == ["electrodes"] * 2 + ["units"] * 2
    assert linked["p"].max() < 0.01
    assert unlinked["p"].min() > 0.3


@pytest.mark.parametrize("statistic", ["rising", "slopes"])
def test_equal_slopes_give_p_of_one(statistic):
    test = associate(np.arange(9) % 3, np.full(9, 0.1), statistic, 99, np.random.default_rng(0))
    assert (test.observed, test.p) == (0, 1)


@pytest.mark.parametrize("name", ["premotor-decision", "prefrontal-two-step/jacob-08"])
@pytest.mark.parametrize("page", [DRIFT, ASSOCIATION])
def test_real_recordings(recordings, name, page):
    result = run(page.name, recordings / name)
    assert not any(table.isna().any(axis=None) for table in result.tables.values())
    for card in page.cards:
        panel = card.draw(result)
        assert panel.plot.traces and "nan" not in panel.title.split()
