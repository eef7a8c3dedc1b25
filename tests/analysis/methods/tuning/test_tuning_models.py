"""The mathematics of tuning and information, against closed forms and slow references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn.decomposition import PCA

from spikelens import InputError
from spikelens.analysis.methods.tuning import fisher as information
from spikelens.analysis.methods.tuning import readouts
from spikelens.analysis.methods.tuning.cells import ComponentCells, FittedCells, sample_like
from spikelens.analysis.methods.tuning.components import fit_components
from spikelens.analysis.methods.tuning.curves import fit_curves
from spikelens.analysis.methods.tuning.gaussian import gaussian
from spikelens.analysis.methods.tuning.stimuli import default_axis

X = np.linspace(0, 8, 17)


def random_cells(count, rng):
    return FittedCells(rng.uniform([20, 0, 0.8, 2], [60, 8, 2, 10], (count, 4)), X, 0.01)


@given(
    st.floats(1, 100), st.booleans(), st.floats(0, 8), st.floats(0.4, 5), st.floats(0, 50), st.integers(-4, 4)
)
def test_an_exact_curve_is_recovered_in_any_unit(height, dip, peak, width, baseline, decade):
    planted = np.array([[-height if dip else height, peak, width, baseline]])
    scale = 10.0**decade
    found, r2 = fit_curves(scale * (X - 3), gaussian(planted, X))
    assert found[0] / [1, scale, scale, 1] + [0, 3, 0, 0] == pytest.approx(planted[0], abs=1e-3)
    assert r2[0] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::scipy.optimize.OptimizeWarning")
@pytest.mark.parametrize("x", [X, np.array([0, 0.5, 1, 2, 3, 4, 6, 8])])
def test_fits_are_as_good_as_curve_fit_started_at_the_truth(x):
    rng = np.random.default_rng(0)
    planted = random_cells(100, rng).parameters
    curves = rng.poisson(gaussian(planted, x) * 4) / 4
    found, r2 = fit_curves(x, curves)
    assert r2 == pytest.approx(1 - ((curves - gaussian(found, x)) ** 2).mean(axis=1) / curves.var(axis=1))
    for curve, start, ours in zip(curves, planted, r2, strict=True):
        best = optimize.curve_fit(
            lambda x, *p: gaussian(np.array([p]), x)[0], x, curve, start, maxfev=50_000
        )[0]
        assert ours > 1 - ((curve - gaussian(best[None], x)) ** 2).mean() / curve.var() - 0.01


def test_noise_gives_no_towering_bump_between_stimuli():
    x, curves = np.array([0, 1, 2, 4, 8, 16, 32.0]), np.random.default_rng(0).normal(size=(500, 7))
    found, _ = fit_curves(x, curves)
    drawn = gaussian(found, np.linspace(0, 32, 200))
    assert (np.ptp(drawn, axis=1) < 3 * np.ptp(curves, axis=1)).all()


def test_flat_and_unmeasured_curves():
    curves = np.tile(gaussian(np.array([[10, 4, 1, 2]]), X), (4, 1))
    curves[0], curves[1], curves[2, ::3], curves[3, 4:] = 0, 0.1 * 3, np.nan, np.nan
    found, r2 = fit_curves(X, curves)
    expected = [[0, np.nan, np.nan, 0], [0, np.nan, np.nan, 0.3], [10, 4, 1, 2], [np.nan] * 4]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(r2, [0, 0, 1, np.nan])


@pytest.mark.parametrize(
    ("label", "values", "axis"),
    [
        ("frequency_hz", np.geomspace(150, 19200, 22).round(), "octave"),
        ("tone_kHz", np.array([1, 2, 5, 10, 20, 40]), "octave"),
        ("frequency_hz", np.linspace(1000, 9000, 9), "linear"),
        ("frequency_hz", np.array([0, 1, 2, 4, 8]), "linear"),
        ("contrast", np.geomspace(1, 100, 7), "linear"),
    ],
)
def test_octaves_are_for_log_spaced_frequencies(label, values, axis):
    assert default_axis(label, values) == axis


@pytest.mark.parametrize("rank", [0, 1, 3])
def test_held_out_error_finds_the_planted_number_of_components(rank):
    rng = np.random.default_rng(rank)
    sums = (
        20 + 3 * rng.normal(size=(150, rank)) @ rng.normal(size=(rank, 17)) + rng.normal(size=(10, 150, 17))
    )
    model = fit_components(sums, np.ones_like(sums))
    assert len(model.shapes) == rank
    errors = []
    for fold in range(10):
        training = np.delete(sums, fold, 0).mean(axis=0)
        reference = PCA(2).fit(training)
        rebuilt = reference.inverse_transform(reference.transform(training))
        errors.append([np.mean((rebuilt - target) ** 2) for target in (sums[fold], training)])
    assert [model.held_out_error[2], model.training_error[2]] == pytest.approx(np.mean(errors, axis=0))


def test_sampling_keeps_distributions_and_correlations():
    rng = np.random.default_rng(0)
    rows = np.exp(rng.multivariate_normal([0, 1, 2], [[1, 0.7, -0.4], [0.7, 1, 0], [-0.4, 0, 1]], 500))
    drawn = sample_like(rows, 20_000, rng)
    assert stats.spearmanr(drawn).statistic == pytest.approx(stats.spearmanr(rows).statistic, abs=0.04)
    assert np.quantile(drawn, [0.1, 0.5, 0.9], 0) == pytest.approx(
        np.quantile(rows, [0.1, 0.5, 0.9], 0), rel=0.06
    )
    assert len(np.unique(drawn[:, 0])) > 19_000


def test_cells_from_the_pca_model_are_new_and_like_the_recorded_ones():
    rng = np.random.default_rng(0)
    curves = random_cells(150, rng).rates_hz(X)
    components = fit_components(np.array([curves, curves]), np.ones((2, *curves.shape)), 8)
    drawn = ComponentCells(components.scores(curves), X, 0.01, components).sample(3000, rng).rates_hz(X)
    assert len(np.unique(drawn[:, 0])) > 2900
    assert np.corrcoef(drawn.T) == pytest.approx(np.corrcoef(curves.T), abs=0.12)
    assert np.ptp(drawn, axis=1).mean() == pytest.approx(np.ptp(curves, axis=1).mean(), rel=0.05)
    assert np.median(fit_curves(X, drawn)[1]) > 0.98


def test_a_lone_dip_lends_its_baseline_to_no_bump():
    rng = np.random.default_rng(0)
    cells = FittedCells(np.vstack([random_cells(9, rng).parameters, [-200, 4, 6, 250]]), X, 0.01)
    drawn = cells.sample(1000, rng).parameters
    assert np.array_equal(drawn[:, 0] < 0, drawn[:, 3] > 10)
    assert np.mean(drawn[:, 0] < 0) == pytest.approx(0.1, abs=0.03)


def test_fisher_information_of_a_dense_population_has_its_closed_form():
    # With no baseline, cells that tile the axis at density ρ give 2·√π·ρ·T·a / c.
    peaks = np.arange(-2, 10, 0.01)
    cells = FittedCells(np.c_[0 * peaks + 30, peaks, 0 * peaks + 1.5, 0 * peaks + 1e-9], X, 1e-12)
    total = information.poisson_fisher(cells, np.array([4.0]), 0.2).sum()
    assert total == pytest.approx(2 * np.sqrt(np.pi) * 100 * 0.2 * 30 / 1.5, rel=1e-4)


@pytest.mark.parametrize("model", ["gaussian", "pca"])
def test_fisher_information_is_the_variance_of_the_score(model):
    cells = random_cells(20, np.random.default_rng(0))
    cells.parameters[0, 3] = -3  # a curve that has to be flattened
    if model == "pca":
        curves = gaussian(cells.parameters, X)
        components = fit_components(np.array([curves, curves]), np.ones((2, *curves.shape)), 6)
        cells = ComponentCells(components.scores(curves), X, 0.01, components)
    counts = 0.1 * cells.rates_hz(3.1 + np.array([-1e-5, 0, 1e-5]))
    below, here, above = stats.poisson.logpmf(np.arange(80)[:, None], counts.T[:, None])
    expected = (np.exp(here) * ((above - below) / 2e-5) ** 2).sum(axis=0)
    assert information.poisson_fisher(cells, np.array([3.1]), 0.1)[:, 0] == pytest.approx(
        expected, rel=1e-4, abs=1e-9
    )


@given(st.floats(1e-3, 200), st.floats(1.01, 1e4))
def test_chernoff_distance_of_one_unit_has_its_closed_form(low, ratio):
    mean = (ratio - 1) / np.log(ratio)
    expected = low * (1 + mean * (np.log(mean) - 1))
    both_ways = information.chernoff_terms(
        np.array([[low, low * ratio, low]]), np.array([[low * ratio, low, low]])
    )
    assert both_ways[0] == pytest.approx([expected, expected, 0], rel=1e-6, abs=1e-12)


def test_chernoff_distance_follows_its_definition():
    u, v = np.random.default_rng(0).gamma(1, 4, (2, 6))
    first, second = (stats.poisson.logpmf(np.arange(150)[:, None], each) for each in (u, v))
    overlap = optimize.minimize_scalar(
        lambda alpha: special.logsumexp(alpha * first + (1 - alpha) * second, axis=0).sum(), bounds=(0, 1)
    )
    assert information.chernoff_terms(u[:, None], v[:, None]).sum() == pytest.approx(-overlap.fun)


def test_linear_fisher_follows_the_formula_and_ignores_silent_units():
    first, second = np.random.default_rng(0).normal(size=(2, 30, 8))
    slope = (second.mean(axis=0) - first.mean(axis=0)) / 0.5
    naive = slope @ np.linalg.solve((np.cov(first.T) + np.cov(second.T)) / 2, slope)
    expected = naive, naive * (60 - 8 - 3) / 58 - 2 * 8 / (30 * 0.5**2)
    assert information.linear_fisher(first, second, 0.5) == pytest.approx(expected)
    padded = (np.c_[each, np.zeros(30)] for each in (first, second))
    assert information.linear_fisher(*padded, 0.5) == pytest.approx(expected)


@pytest.mark.parametrize("slope", [0, 1])
def test_corrected_linear_fisher_is_unbiased_and_its_noise_is_redrawn(slope):
    rng = np.random.default_rng(1)
    covariance, slopes = 0.7 * np.eye(10) + 0.3, slope * np.linspace(-1, 1.5, 10)
    true = slopes @ np.linalg.solve(covariance, slopes)
    noise = rng.multivariate_normal(np.zeros(10), covariance, (1500, 50))
    naive, corrected = np.transpose(
        [information.linear_fisher(each[:20], each[20:] + slopes / 2, 0.5) for each in noise]
    )
    assert naive.mean() > true + 3
    assert corrected.mean() == pytest.approx(true, abs=3 * stats.sem(corrected))
    assert information.redraw_linear_fisher(true, 20, 30, 10, 0.5, rng).std() == pytest.approx(
        corrected.std(), rel=0.12
    )


def test_linear_fisher_is_refused_at_too_few_trials():
    first, second = np.random.default_rng(0).normal(size=(2, 6, 9))
    with pytest.raises(InputError, match="9 units need more than 12 trials"):
        information.linear_fisher(first, second, 1)
    assert np.isfinite(information.linear_fisher(first[:, :8], second[:, :8], 1)).all()


@pytest.mark.parametrize("sessions", [1, 8])
def test_bootstrap_intervals_cover_the_mean_when_sessions_differ(sessions):
    rng = np.random.default_rng(0)
    members = rng.permutation(np.arange(64) % sessions)
    values = rng.normal(size=(64, 500)) + (sessions > 1) * rng.normal(size=(sessions, 500))[members]
    mean, low, high = information.with_interval(information.bootstrap_weights(members, rng) @ values)
    assert mean == pytest.approx(values.mean(axis=0))
    assert 0.88 < np.mean((low < 0) & (high > 0)) < 0.98


def test_maximum_likelihood_error_of_a_large_population_is_h_of_half_d_prime():
    rng = np.random.default_rng(0)
    cells, sizes = random_cells(400, rng), [100, 400]
    counts = 0.1 * cells.rates_hz(np.array([3.95, 4.05])).T
    likeliest, linear, svm = readouts.discrimination_errors(counts, sizes, 6000, 200, rng)
    fisher = information.poisson_fisher(cells, np.array([4.0]), 0.1).cumsum()[np.subtract(sizes, 1)]
    theory = stats.norm.sf(0.1 * np.sqrt(fisher) / 2)
    assert likeliest == pytest.approx(theory, abs=0.012)
    assert linear == pytest.approx(theory, abs=0.012)
    assert (likeliest < svm).all() and (svm < 0.45).all()


def test_no_observer_beats_chance_on_equal_stimuli():
    errors = readouts.discrimination_errors(np.full((2, 80), 2.0), [80], 2000, 50, np.random.default_rng(0))
    assert errors == pytest.approx(0.5, abs=0.03)


@given(st.floats(0.1, 8))
def test_d_prime_is_recovered_from_its_error_curve(d_prime):
    scales = np.sqrt(2.0 ** np.arange(-4, 3))
    assert readouts.fit_d_prime(scales, stats.norm.sf(d_prime * scales / 2)) == pytest.approx(
        d_prime, rel=0.005
    )


def test_maximum_likelihood_reaches_the_bound_and_the_linear_estimate_is_least_squares():
    rng = np.random.default_rng(0)
    cells, grid, x = random_cells(150, rng), np.linspace(0, 8, 41), np.array([2.53, 4.1])
    counts = 0.2 * cells.rates_hz(grid)
    likeliest = readouts.estimation_errors(grid, counts, x, 0.2 * cells.rates_hz(x), 3000, rng)[0]
    assert likeliest * information.poisson_fisher(cells, x, 0.2).sum(axis=0) == pytest.approx(1, abs=0.1)
    counts = counts[:10]
    stimuli, spikes = np.tile(grid, 500), rng.poisson(np.tile(counts, 500)).T
    residual = np.linalg.lstsq(np.c_[spikes, np.ones(len(spikes))], stimuli)[1][0] / len(spikes)
    assert readouts.estimation_errors(grid, counts, grid, counts, 500, rng)[1].mean() == pytest.approx(
        residual, rel=0.05
    )


def test_a_noisy_peak_near_an_end_of_few_stimuli_is_seldom_taken_for_a_dip():
    x = np.arange(10.0, 90, 10)
    curves = gaussian(np.array([[20.0, 72, 25, 5]]), x) + np.random.default_rng(0).normal(0, 2.5, (500, 8))
    assert (fit_curves(x, curves)[0][:, 0] < 0).mean() < 0.02
