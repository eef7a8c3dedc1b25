"""Stimuli on a circle: von Mises fits against SciPy, and results that rotate with the labels."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from synthetic import session_from_rates

import spikelens
from spikelens.analysis.methods.tuning.curves import fit_curves
from spikelens.analysis.methods.tuning.stimuli import default_period
from spikelens.analysis.methods.tuning.von_mises import von_mises, von_mises_slope, widest
from spikelens.dashboard.pages import all_pages

DIRECTIONS = np.arange(0, 360, 30.0)
STIMULUS_COLUMNS = ["stimulus", "peak", "first", "second"]


def random_cells(count, period, rng):
    cells = rng.uniform([20, 0, period / 12, 2, 0], [60, period, period / 6, 10, 12], (count, 5))
    return cells * [1, 1, 1, 1, period == 360]


def circle_session(cells, period=360, repeats=12):
    values = DIRECTIONS * period / 360
    codes = np.random.default_rng(0).permutation(np.tile(np.arange(len(values)), repeats))
    return session_from_rates(
        von_mises(cells, values, period).T[codes, :, None], [0, 500], {"drift": values[codes]}
    )


def run(analysis, data, **fields):
    quick = {"populations": 2, "size": 8} if analysis == "discrimination" else {}
    common = {"label": "drift", "start_ms": 0, "stop_ms": 500, "permutations": 39}
    return spikelens.run({"analysis": analysis, "data": data, **common, **quick, **fields}, cache=False)


def angle_between(first, second, period=360):
    return np.abs((np.asarray(first) - second + period / 2) % period - period / 2)


@pytest.mark.parametrize(
    ("label", "values", "period"),
    [
        ("x", DIRECTIONS, 360),
        ("x", DIRECTIONS - 175, 360),
        ("x", np.floor(np.arange(8) * 22.5), 180),
        ("x", np.radians(DIRECTIONS).round(3), 2 * np.pi),
        ("direction", np.arange(0, 361, 45), 360),
        ("azimuth", np.arange(-90, 91, 30), 0),
        ("direction", DIRECTIONS[:-1], 0),
        ("level", np.arange(0, 80, 10), 0),
    ],
)
def test_even_steps_that_add_up_to_a_turn_are_a_circle(label, values, period):
    assert default_period(label, values) == period


def test_the_curve_is_scipy_s_density_and_the_slope_its_derivative():
    cell, x, kappa = np.array([[10, 40, 30, 2, 4.0]]), np.linspace(0, 360, 25), 2 / np.radians(30) ** 2
    near, far = (
        stats.vonmises.pdf(np.radians(x - at), kappa) / stats.vonmises.pdf(0, kappa) for at in (40, 220)
    )
    assert von_mises(cell, x, 360)[0] == pytest.approx(10 * near + 4 * far + 2)
    change = (von_mises(cell, x + 1e-4, 360) - von_mises(cell, x - 1e-4, 360)) / 2e-4
    assert von_mises_slope(cell, x, 360) == pytest.approx(change, abs=1e-7)


@pytest.mark.parametrize(("period", "count"), [(360, 8), (360, 12), (180, 6), (180, 12)])
def test_fits_are_exact_without_noise_and_as_good_as_scipy_with_it(period, count):
    rng, x = np.random.default_rng(0), np.arange(count) * period / count
    cells = random_cells(25, period, rng)
    exact = fit_curves(x, von_mises(cells, x, period), period)[0]
    assert angle_between(exact[:, 1], cells[:, 1], period).max() < 0.01
    assert np.delete(exact, 1, 1) == pytest.approx(np.delete(cells, 1, 1), abs=0.01)
    curves = rng.poisson(von_mises(cells, x, period) * 2) / 2
    found, r2 = fit_curves(x, curves, period)
    assert r2 == pytest.approx(
        1 - ((curves - von_mises(found, x, period)) ** 2).mean(axis=1) / curves.var(axis=1)
    )
    most = widest(period, peaks=2 if period == 360 else 1)
    bounds = [0, -np.inf, period / count / 2, -np.inf, 0], [np.inf, np.inf, most, np.inf, np.inf]
    for curve, start, ours in zip(curves, cells, r2, strict=True):

        def residuals(parameters, curve=curve):
            return von_mises(np.r_[parameters, 0][None, :5], x, period)[0] - curve

        free = slice(5 if period == 360 else 4)
        best = optimize.least_squares(residuals, start[free], bounds=np.array(bounds)[:, free])
        assert ours > 1 - np.mean(best.fun**2) / curve.var() - 0.002


def test_cosine_tuning_fits_well_and_two_broad_peaks_keep_a_sane_height():
    angles = np.radians(DIRECTIONS - 50)
    found, r2 = fit_curves(DIRECTIONS, 10 + 5 * np.cos([angles, 2 * angles]), 360)
    assert (r2 > 0.98).all() and angle_between(found[:, 1], 50, 180).max() < 1
    assert (found[:, 0] < 20).all()


@pytest.mark.parametrize("period", [180, 360])
def test_planted_cells_and_their_indices_are_recovered_across_the_seam(period):
    cells = np.vstack([random_cells(5, period, np.random.default_rng(0)), [0, 0, 1, 0, 0]])
    cells[0, 1] = period - 2
    result = run("tuning", circle_session(cells, period, 60))
    table, rates = result.table, result.tables["curves"]["rate_hz"].to_numpy().reshape(6, -1)[:5]
    assert result.request.period == period and table["tuned"].tolist() == [True] * 5 + [False]
    assert angle_between(table["peak"][:5], cells[:5, 1], period).max() < 3
    angles = np.radians(DIRECTIONS * period / 360)
    osi, dsi = (np.abs(rates @ np.exp(1j * turns * angles)) / rates.sum(axis=1) for turns in (2, 1))
    np.testing.assert_allclose(table["osi"], [*osi, np.nan])
    np.testing.assert_allclose(table["dsi"], [*dsi, np.nan] if period == 360 else np.nan)
    assert "osi" not in run("tuning", circle_session(cells, period), period=0).table


SESSION = circle_session(random_cells(6, 360, np.random.default_rng(1)))


@cache
def unrotated(analysis):
    return run(analysis, SESSION)


def turned_back(table, turn):
    """With stimuli as they were before the turn, in rows of a fixed order."""
    angles = [name for name in STIMULUS_COLUMNS if name in table and table[name].dtype == float]
    table = table.assign(**{name: (table[name] - turn).round(5) % 360 for name in angles})
    if "distance" in table:
        table[["first", "second"]] = np.sort(table[["first", "second"]], axis=1)
    keys = [name for name in ("unit", "readout", "against", "size", "component") if name in table]
    keys += [name for name in angles if name != "peak"]
    return table.sort_values(keys, ignore_index=True) if keys else table


@pytest.mark.parametrize("analysis", ["tuning", "information", "discrimination"])
@settings(max_examples=2)
@given(turn=st.integers(-1440, 1440).map(lambda quarters: quarters / 4), wraps=st.booleans())
@example(turn=90, wraps=True)
@example(turn=90, wraps=False)
def test_rotating_the_labels_rotates_the_results_and_changes_nothing_else(analysis, turn, wraps):
    labels = SESSION.trials["drift"] + turn
    rotated = run(
        analysis, replace(SESSION, trials=SESSION.trials.assign(drift=labels % 360 if wraps else labels))
    )
    plain = unrotated(analysis)
    for name, table in plain.tables.items():
        pd.testing.assert_frame_equal(
            turned_back(rotated.tables[name], turn), turned_back(table, 0), rtol=1e-4, obj=name
        )
    assert [(own.verdict, own.p) for own in rotated.findings.values()] == [
        (own.verdict, own.p) for own in plain.findings.values()
    ]


def test_errors_go_the_short_way_round_and_the_seam_has_its_pair():
    cells = np.array([[40, peak, 45, 3, 0] for peak in np.arange(0, 360, 15.0)])
    session = circle_session(cells, repeats=40)
    errors = (
        run("discrimination", session, stimulus=0, size=48)
        .tables["estimation"]
        .query("against == 'stimulus'")
    )
    errors = errors.pivot_table("error", "stimulus", "readout")
    assert errors["maximum likelihood"].tolist() == pytest.approx(errors["bound"].tolist(), rel=0.25)
    assert (errors["optimal linear"] < 1.5 * errors["bound"]).all()
    for model in ("gaussian", "pca"):
        result = run("information", session, model=model)
        true = (0.5 * von_mises_slope(cells, DIRECTIONS, 360) ** 2 / von_mises(cells, DIRECTIONS, 360)).sum(
            axis=0
        )
        assert result.table["information"].to_numpy() == pytest.approx(true.mean(), rel=0.2)
    assert result.tables["linear_fisher"]["stimulus"].tolist() == (DIRECTIONS + 15).tolist()


@pytest.mark.parametrize("analysis", ["tuning", "information", "discrimination", "learning"])
def test_every_card_draws_on_a_circle(analysis):
    result = run(analysis, SESSION, trained=350)
    cards = [card for card in all_pages()[analysis].cards if card.when is None or card.when(result.request)]
    assert all(card.draw(result).heading in result.findings.values() for card in cards)
    assert "von Mises" in result.methods()


def test_impossible_circles_are_explained():
    with pytest.raises(spikelens.InputError, match="3 values on a circle of period 90"):
        run("tuning", SESSION, period=90)
    with pytest.raises(spikelens.InputError, match="an octave axis does not wrap"):
        run("tuning", SESSION, period=360, axis="octave")
    with pytest.raises(spikelens.InputError, match="past half the circle"):
        run("discrimination", SESSION, step=200)
