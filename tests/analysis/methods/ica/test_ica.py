from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_smoothing_spline
from scipy.special import softmax
from sklearn.decomposition import FastICA
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.methods.ica import potts, splines
from spikelens.analysis.methods.ica.components import demix, standardised
from spikelens.analysis.methods.ica.ica import Ica
from spikelens.analysis.methods.ica.separation import explained_share, largest_share
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.pages.population import ICA


def ica(data, **fields):
    return spikelens.run({"analysis": "ica", "data": data, **fields}, cache=False)


def mixed(kind, units, seed=0, samples=3000):
    rng = np.random.default_rng(seed)
    sources = getattr(rng, kind)(size=(units, samples))
    mixing = np.eye(units) + rng.uniform(0.2, 0.6, (units, units)) * (1 - np.eye(units))
    return sources, mixing @ sources


def likeness(first, second):
    return np.diag(np.corrcoef(first, second), len(first))


def flat_session(rates_hz, conditions=3, trials=60, seed=0):
    rates = np.broadcast_to(rates_hz, (trials, np.shape(rates_hz)[-1]))[..., None]
    return session_from_rates(rates, [-200, 1000], {"cue": np.arange(trials) % conditions}, seed)


@pytest.mark.parametrize("kind", ["uniform", "laplace", "exponential"])
@pytest.mark.parametrize("units", [2, 4])
def test_planted_sources_come_back_in_order_and_sign_as_fastica_finds_them(kind, units):
    sources, rates = mixed(kind, units)
    ours, check = demix(rates), demix(rates, "fastica")
    assert ours.converged and check.converged
    assert likeness(ours.matrix @ rates, sources).min() > 0.99
    assert likeness(ours.matrix @ rates, check.matrix @ rates).min() > 0.99
    assert ours.dependency_removed == pytest.approx(check.dependency_removed, abs=0.02)
    peer = FastICA(random_state=0).fit_transform(rates.T).T
    assert np.abs(np.corrcoef(ours.matrix @ rates, peer)[:units, units:]).max(axis=1).min() > 0.99


@pytest.mark.parametrize("kind", ["uniform", "laplace", "normal"])
def test_nothing_is_removed_from_independent_inputs(kind):
    assert 0 <= demix(mixed(kind, 2)[0]).dependency_removed < 0.01


def test_dependency_removed_matches_its_definition_and_the_gaussian_closed_form():
    def entropy(values):
        members = softmax(-10 * (standardised(values)[:, None] - potts.BIN_CENTRES) ** 2, axis=1).mean(axis=0)
        return -members @ np.log(members) + np.log(values.std() / 3)

    rates = mixed("laplace", 3)[1] * [[1], [40], [0.2]]
    found = demix(rates)
    slow = (
        sum(map(entropy, rates))
        + np.linalg.slogdet(found.matrix)[1]
        - sum(map(entropy, found.matrix @ rates))
    )
    assert found.dependency_removed == pytest.approx(slow, abs=2e-3)
    normal = mixed("normal", 2, samples=20_000)[1]
    information = -np.log(1 - np.corrcoef(normal)[0, 1] ** 2) / 2
    assert demix(normal).dependency_removed == pytest.approx(information, abs=0.005)


@given(st.integers(0, 1000), st.floats(1e-3, 1e3), st.floats(0, 100))
def test_rescaling_a_unit_changes_nothing(seed, scale, offset):
    rates = mixed("laplace", 2, seed, samples=400)[1]
    rescaled = rates * [[scale], [1]] + [[offset], [0]]
    one, other = demix(rates), demix(rescaled)
    assert other.dependency_removed == pytest.approx(one.dependency_removed, abs=1e-4)
    assert likeness(one.matrix @ rates, other.matrix @ rescaled).min() > 0.999
    assert splines.best_period(rescaled) == splines.best_period(rates)


def test_the_spline_halves_its_period_and_is_chosen_to_follow_the_signal():
    time = np.arange(1200)
    wave = np.sin(2 * np.pi * time / 20)[None]
    assert splines.smooth(wave, 20)[0, 300:900] == pytest.approx(wave[0, 300:900] / 2, abs=1e-3)
    noisy = wave + np.random.default_rng(0).normal(0, 0.5, (4, len(time)))
    periods = [splines.best_period(noisy), *np.geomspace(3, 100, 12)]
    errors = [np.mean((splines.smooth(noisy, period) - wave) ** 2) for period in periods]
    assert errors[0] < 1.1 * min(errors)


def test_the_spline_is_scipys_on_the_mirrored_curve():
    curve, time = np.random.default_rng(0).normal(size=100), np.arange(300.0)
    stiffness = (2 + np.cos(np.pi / 5)) / (3 * (2 - 2 * np.cos(np.pi / 5)) ** 2)
    peer = make_smoothing_spline(time, np.r_[curve[::-1], curve, curve[::-1]], lam=stiffness)
    assert splines.smooth(curve, 10) == pytest.approx(peer(time[100:200]))


def test_explained_share_is_epsilon_squared():
    from scipy.stats import f_oneway

    codes = np.arange(90) % 3
    values = np.random.default_rng(0).normal(codes, 1)
    ratio = f_oneway(*(values[codes == code] for code in range(3))).statistic
    assert explained_share(values[:, None], codes) == pytest.approx(2 * (ratio - 1) / (2 * ratio + 87))


def test_the_mt_pair_grows_more_dependent_and_one_source_carries_coherence():
    result = ica("demo-mt")
    table = result.table
    assert (len(table), table["trials"].sum(), table["converged"].all()) == (15, 420, True)
    assert table["coherence"].corr(table["dependency_removed"], "spearman") > 0.9
    assert table["p"].iloc[0] > 0.05 and (table["p"].iloc[7:] <= 0.05).all()
    explained = result.tables["separation"].set_index(["kind", "signal"])["explained"]
    assert explained["unit"].min() > 0.7
    assert (
        explained["source, one matrix", "source 1"] > 0.8 > 0.3 > explained["source, one matrix", "source 2"]
    )
    sources = result.tables["curves"]["source_hz"].to_numpy().reshape(15, 2, -1)
    for each in sources[5:]:
        against_last = np.corrcoef(each, sources[-1])[:2, 2:]
        assert (np.diag(against_last) > np.abs(np.diag(against_last[::-1]))).all()


def test_finer_bins_give_the_same_dependency():
    coarse, fine = (ica("demo-mt", bin_ms=size, spline_ms=80, surrogates=0).table for size in (10, 1))
    assert fine["dependency_removed"].to_numpy() == pytest.approx(coarse["dependency_removed"], abs=0.04)


def test_independent_noise_stays_at_the_surrogate_level_and_does_not_separate():
    results = [ica(flat_session([20, 8], 20, 400, seed)) for seed in range(6)]
    p, removed, level = (
        np.concatenate([result.table[column] for result in results])
        for column in ("p", "dependency_removed", "surrogate_mean")
    )
    assert (p <= 0.05).mean() < 0.1
    assert removed.mean() == pytest.approx(level.mean(), rel=0.25)
    for result in results:
        assert result.tables["separation"].query("kind != 'source, own matrix'")["explained"].max() < 0.07


def test_the_default_pair_is_the_modulated_one_and_listed_units_are_all_demixed():
    rates = np.full((60, 30, 3), 25.0)
    rates[:, [7, 19], 1], rates[:, 0] = 60, 0
    session = session_from_rates(rates, [-200, 200, 500, 1000], {"cue": np.arange(60) % 2})
    assert ica(session).facts["unit_ids"] == [7, 19]
    result = ica(session, units=[0, 1, 2, 3])
    assert result.facts["unit_ids"] == [1, 2, 3]
    assert any("silent" in note for note in result.notes)


def test_three_units_are_all_demixed_without_being_listed():
    session = flat_session([20, 20, 20])
    result = ica(session)
    assert result.facts["unit_ids"] == [0, 1, 2]
    assert result.table.equals(ica(session, units=[0, 1, 2]).table)


def test_a_condition_with_a_silent_unit_is_noted_and_still_drawn():
    result = ica(flat_session(np.c_[np.full(60, 20), 20 * (np.arange(60) % 3 > 0)]))
    assert result.table["dependency_removed"].isna().tolist() == [True, False, False]
    assert any("cue 0" in note and "silent" in note for note in result.notes)
    assert not any("nan" in card.draw(result).title for card in ICA.cards)


@pytest.mark.parametrize(
    ("rates", "fields", "message"),
    [
        ([20, 0], {}, "Silent in this range: 1"),
        ([20], {}, "two or more units"),
        ([20, 20], {"bin_ms": 500}, "bin_ms"),
        ([20, 20], {"spline_ms": 1}, "spline_ms"),
        ([20, 20], {"separation_start_ms": 5000}, "outside the range"),
    ],
)
def test_impossible_requests_say_why(rates, fields, message):
    with pytest.raises(spikelens.InputError, match=message):
        ica(flat_session(rates), **fields)


def test_a_duplicated_unit_is_refused():
    session = flat_session([20, 20])
    spikes = session.activity
    count = len(spikes.train(0))
    copies = replace(spikes, ticks=np.tile(spikes.train(0), 2), offsets=np.array([0, count, 2 * count]))
    with pytest.raises(spikelens.InputError, match="copies"):
        ica(replace(session, activity=copies))


def test_conditions_are_published_as_they_finish():
    partials = []
    result = Runner(False, partials.append).run(Ica(data=planted_session(classes=4)))
    assert [len(partial.table) for partial in partials] == [1, 2, 3]
    assert partials[-1].table.equals(result.table.iloc[:3].assign(p_over_conditions=np.nan))
    assert all(card.draw(partials[0]).title for card in ICA.cards)


def test_running_out_of_steps_is_reported(monkeypatch):
    monkeypatch.setattr(potts, "_MOST_STEPS", 1)
    result = ica(planted_session())
    assert not result.table["converged"].any()
    assert any("did not converge" in note for note in result.notes)


def test_the_motor_pair_leaves_out_what_was_not_recorded(recordings):
    table = ica(recordings / "motor-pair", label="delay_type", units=[2, 3], bin_ms=10).table
    assert table["delay_type"].tolist() == [1, 2, 3, 4]
    assert table["dependency_removed"].between(0, 1).all() and table["trials"].sum() == 128
    longer = ica(recordings / "motor-pair", stop_ms=1500)
    assert longer.table["trials"].sum() < 128
    assert any("not recorded" in note for note in longer.notes)


def test_noise_is_not_above_chance_in_one_of_eight_conditions():
    results = [ica(flat_session([20, 8], 8, 80, seed), bin_ms=20) for seed in range(20)]
    assert sum((result.table["p"] <= 0.05).any() for result in results) >= 4
    assert sum(result.finding.verdict == "supported" for result in results) <= 2
    for result in results:
        above_band = result.table["dependency_removed"] > result.facts["threshold"]
        assert above_band.equals(result.table["p_over_conditions"] <= 0.05)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"surrogates": 9}, "9 surrogates cannot"),
        ({"surrogates": 0}, "not tested"),
        ({"bin_ms": 100}, "too few shifts"),
    ],
)
def test_too_few_surrogates_make_no_test(fields, reason):
    finding = ica(flat_session([20, 20]), start_ms=0, stop_ms=1000, **fields).finding
    assert finding.verdict == "untestable" and reason in finding.text


def test_conditions_in_two_blocks_cannot_be_told_from_drift():
    cue = np.repeat([0, 1], 30)
    rates = np.broadcast_to(np.linspace(10, 40, 60)[:, None, None], (60, 2, 1))
    result = ica(session_from_rates(rates, [-200, 1000], {"cue": cue}))
    assert result.tables["separation"]["explained"].max() > 0.4
    assert result.findings["separation"].verdict == "untestable"


def test_the_largest_share_is_that_of_the_best_weighted_sum():
    codes = np.arange(90) % 3
    values = np.random.default_rng(0).normal(np.c_[codes, codes == 1], 1)
    angles = np.linspace(0, np.pi, 2000)
    searched = explained_share(values @ np.array([np.cos(angles), np.sin(angles)]), codes).max()
    assert largest_share(values, codes) == pytest.approx(searched, abs=1e-5)


def test_no_more_units_are_demixed_than_there_are():
    request = Ica(data=flat_session([20, 20]), set_size=3)
    context = Runner().context(request)
    resolved = request.resolve(context)
    assert resolved.set_size == 2 and resolved.idle_fields(context) == {"set_size"}
