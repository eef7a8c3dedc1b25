"""What the maps' titles claim: on noise, on one informative unit, and on effects that differ in strength."""

import numpy as np
import pandas as pd
import pytest
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.methods.scalespace.contrast import Contrast
from spikelens.analysis.methods.scalespace.scalespace import ScaleSpace
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.figures.scalespace import joint, scalespace
from spikelens.dashboard.pages.scalespace import SCALESPACE

GRID = {"start_ms": -100, "stop_ms": 500, "step_ms": 50, "windows_ms": [50, 100, 200], "permutations": 39}


def run(data, analysis="scalespace", **fields):
    return spikelens.run({"analysis": analysis, "data": data, **GRID, **fields}, cache=False)


def sustained_session(effects_hz, seed=0, trials=160):
    """20 Hz, to which each label adds its `effects_hz` [unit] from 100 ms on."""
    rng = np.random.default_rng(seed)
    labels = {name: rng.permutation(trials) % 2 for name in effects_hz}
    added = sum(np.outer(labels[name], effects) for name, effects in effects_hz.items())
    return session_from_rates(20.0 + added[..., None] * [0, 1], [-100, 100, 500], labels, seed)


def test_the_best_of_40_noise_units_is_not_significant():
    results = [run(sustained_session({"a": np.zeros(40)}, seed, 80)) for seed in range(20)]
    assert sum((result.table["p"] <= 0.05).any() for result in results) >= 10
    assert sum(scalespace.unit_map(result).heading.verdict == "supported" for result in results) <= 2
    assert all(scalespace.unit_map(result).heading == result.finding for result in results)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "information"])
def test_one_informative_unit_among_40_is_found(metric):
    result = run(sustained_session({"a": 30 * (np.arange(40) == 17)}), metric=metric)
    assert result.finding.text.startswith("Unit 17 tells a; peak")
    assert result.findings["best"].text.startswith("Unit 17 tells a best")
    assert (result.table["p_over_units"] >= result.table["p"]).all()


def test_a_unit_that_was_asked_for_is_tested_alone_and_says_so():
    session = sustained_session({"a": np.zeros(40)}, trials=80)
    units = run(session).tables["latencies"].query("p <= 0.05 < p_over_units")
    panel = scalespace.unit_map(run(session, unit=units["unit"].tolist()[0]))
    assert ", taken alone, tells a" in panel.title and "Corrected over all 40 units" in panel.footnote


@pytest.mark.parametrize("analysis", ["scalespace", "signatures", "joint"])
def test_too_few_permutations_make_no_test(analysis):
    result = run(sustained_session({"a": [30, 30], "b": [30, 30]}), analysis, permutations=9)
    assert {finding.verdict for finding in result.findings.values()} <= {"untestable", "descriptive"}
    assert "9 permutations cannot reach" in result.finding.text
    if analysis != "joint":
        assert set(result.tables["latencies"]["signature"]) == {"untested"}


def test_a_weaker_label_has_the_same_onset():
    effects_hz = {"strong": np.full(16, 60), "weak": np.full(16, 16)}
    result = run(sustained_session(effects_hz), "signatures", label="strong", windows_ms=[50, 100, 200, 300])
    onsets, units = result.tables["onsets"], result.table
    assert onsets["onset_ms"].between(80, 120).all()
    assert ((onsets["onset_low_ms"] <= 100) & (onsets["onset_high_ms"] >= 100)).all()
    assert result.findings["order"].verdict == "no_evidence"
    assert (units["earliest_ms"] > units["onset_high_ms"]).all()
    weak = units.dropna(subset="second_onset_ms")
    assert ((weak["second_onset_low_ms"] <= 100) & (weak["second_onset_high_ms"] >= 100)).mean() >= 0.9


def test_weak_sustained_units_are_called_sustained():
    signatures = run(sustained_session({"a": np.full(80, 6)})).tables["latencies"]["signature"]
    significant = signatures[signatures != "none"]
    assert 20 <= len(significant) < 80 and (significant == "sustained").mean() >= 0.9


def test_onset_fits_are_the_chi_square_of_the_best_window_from_each_start():
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=50)
    contrast = Contrast(rng.poisson(2 + codes[:, None], (50, 6)).astype(np.float32), codes)

    def chi_square(first, last):
        counts = pd.Series(contrast.counts[:, first:last].sum(axis=1))
        between = ((counts.groupby(codes).transform("mean") - counts.mean()) ** 2).sum()
        return between / contrast.variance[first:last].sum()

    slow = [max(chi_square(first, last) for last in range(first + 1, 7)) for first in range(6)]
    np.testing.assert_allclose(contrast.onset_fits(3, rng)[0], slow, rtol=1e-4)


def test_the_unit_that_is_named_is_drawn_and_decoded_or_else_refused():
    session = planted_session()
    result = run(session, unit=5)
    card = next(card for card in SCALESPACE.cards if card.name == "cell")
    ((_, link),) = card.draw(spikelens.run(card.request(result))).links
    assert scalespace.unit_map(result).title.startswith("Unit 5,")
    assert (
        spikelens.run({"analysis": "decode", "data": session, "permutations": 0, **link.fields}).facts[
            "units"
        ]
        == 1
    )
    assert list(map(str, link.fields["units"])) == ["5"]
    for analysis, draw in (("scalespace", scalespace.unit_map), ("joint", joint.added_unit)):
        with pytest.raises(spikelens.InputError, match="5 is not among"):
            draw(run(session, analysis, unit=5, units=[0, 1]))


def test_controls_that_do_nothing_are_idle():
    request = ScaleSpace(data=planted_session(), units=[1], permutations=0)
    context = Runner().context(request)
    assert request.resolve(context).idle_fields(context) == {"unit", "criterion"}
