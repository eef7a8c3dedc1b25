from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted_session

import spikelens
from spikelens.analysis.data.lfp import Lfp
from spikelens.analysis.data.memory import from_spikes
from spikelens.analysis.data.study import Study
from spikelens.analysis.features import lfp as cutting
from spikelens.analysis.features.lfp import LfpSelection
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.spectra import BANDS_HZ, lfp_features
from spikelens.analysis.features.windows import Windows
from spikelens.dashboard.figures.activity import lfp as figures
from spikelens.dashboard.figures.studies import ablation as ablation_figures

RATE = 500
WINDOW = {"start_ms": 0, "stop_ms": 250}


def run(analysis, data, **fields):
    return spikelens.run({"analysis": analysis, "data": data, **fields}, cache=False)


def recording(trials=60, amplitude=1.0, hz=20, seed=0):
    """White noise on three channels. On channel 1, class b adds a wave from 0 to 250 ms."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"onset": 1.0 + np.arange(trials), "kind": rng.permutation(["a", "b"] * (trials // 2))}
    )
    data = rng.standard_normal(((trials + 1) * RATE, 3))
    for onset in table["onset"][table["kind"] == "b"]:
        data[int(onset) * RATE + np.arange(125), 1] += amplitude * np.cos(
            2 * np.pi * hz * np.arange(125) / RATE
        )
    return table, data


def session_of(table, data, rate=RATE, **fields):
    return from_spikes(table, None, lfp=Lfp(data, rate), **fields)


def cut(session, start_ms, stop_ms, windows=None, align="onset"):
    selection = LfpSelection.of(select(session, align=align), None, start_ms, stop_ms)
    trials, parts = zip(*selection.cut(windows or Windows.single(start_ms, stop_ms)), strict=True)
    return selection, np.concatenate(parts, axis=1)[:, np.argsort(np.concatenate(trials))]


@given(st.sampled_from([250, 500, 1017.25, 1250]), st.integers(-300, 300), st.integers(5, 90), st.booleans())
def test_a_window_holds_the_first_samples_inside_it(rate, start_ms, length_ms, stamped):
    time_s, onsets = 0.1 + np.arange(int(8 * rate)) / rate, np.array([1.0, 2.0004, 3.5, 5.0031])
    lfp = Lfp(np.arange(len(time_s))[:, None], rate, 0.1, time_s if stamped else None)
    windows = Windows.sliding(start_ms, start_ms + length_ms + 14, length_ms, 7)
    _, found = cut(
        from_spikes({"onset": onsets}, None, lfp=lfp), start_ms, start_ms + length_ms + 14, windows
    )
    for (window, trial), first in np.ndenumerate(found[:, :, 0, 0]):
        after_ms = 1000 * (time_s - onsets[trial]) - windows.start_ms[window] + 1 / rate
        inside = np.flatnonzero((after_ms >= 0) & (after_ms < length_ms))
        assert first == inside[0] and len(inside) - found.shape[3] in (0, 1)


def test_both_shapes_agree_under_any_alignment_and_row_order():
    table, data = recording(12)
    table["cue_time"] = table["onset"] + np.linspace(0, 0.1, 12)
    pieces = np.stack([data[int(onset) * RATE - 100 :][:400].T for onset in table["onset"]])
    order = np.random.default_rng(0).permutation(12)
    shuffled = from_spikes(table.iloc[order], None, lfp=Lfp(pieces[order], RATE, -0.2))
    for align in ("onset", "cue_time"):
        np.testing.assert_array_equal(
            cut(shuffled, -100, 300, align=align)[1], cut(session_of(table, data), -100, 300, align=align)[1]
        )
    assert run("lfp", shuffled).request.range_ms[1] <= 600
    with pytest.raises(spikelens.InputError, match="covers -200 to 600 ms"):
        run("decode", shuffled, start_ms=0, stop_ms=700)


def test_a_lazy_signal_is_read_in_short_stretches(monkeypatch):
    table, data = recording(20)
    reads = []

    class Lazy:
        shape = data.shape

        def __getitem__(self, samples):
            reads.append(samples.stop - samples.start)
            return data[samples]

    expected = cut(session_of(table, data), 0, 250)[1]
    monkeypatch.setattr(cutting, "_BLOCK_VALUES", 3000)
    lazy = replace(session_of(table, data), lfp=Lfp(Lazy(), RATE, stamp="lazy"))
    np.testing.assert_array_equal(cut(lazy, 0, 250)[1], expected)
    assert max(reads) <= 1000


def test_unrecorded_time_is_left_out_and_counted():
    table, data = recording(12)
    time_s = np.arange(len(data)) / RATE
    data[3 * RATE + 50, 0] = np.nan
    data[:, 2] = np.nan
    kept = ~((time_s > 5.1) & (time_s < 5.105)) & ~((time_s > 5.9) & (time_s < 6.01)) & (time_s < 12.2)
    observed = {"start": [0, 8.2], "stop": [8.1, 20]}
    session = from_spikes(table, None, observed=observed, lfp=Lfp(data[kept], RATE, 0, time_s[kept]))
    selection, values = cut(session, 0, 250)
    assert selection.trials["onset"].tolist() == [1, 2, 4, 7, 9, 10, 11]
    np.testing.assert_array_equal(values[0, 3], data[7 * RATE :][:125, :2].T.astype(np.float32))
    notes = " ".join(selection.notes)
    assert "4 trials without LFP" in notes and "1 trial with missing" in notes and "1 LFP channel" in notes


@pytest.mark.parametrize("samples", [125, 64, 50, 1000])
def test_features_match_the_definition(samples):
    table, data = recording(6)
    selection, traces = cut(session_of(table[:4], data), 0, 2 * samples)
    k = np.arange(samples // 2 + 1)
    coefficients = traces[0] @ np.exp(-2j * np.pi * np.outer(np.arange(samples), k) / samples) / samples
    hz = k * RATE / samples
    members = [hz == 0, *((hz >= low) & (hz < high) for low, high in list(BANDS_HZ.values())[1:])]
    means = np.stack([coefficients[..., own].mean(-1) for own in members if own.any()], -1)
    for averaged, expected in ((False, coefficients), (True, means)):
        parts = np.stack([expected.real, expected.imag], -1).reshape(4, -1)
        found = lfp_features(selection, Windows.single(0, 2 * samples), None, averaged)
        np.testing.assert_allclose(found.values[0], parts[:, np.abs(parts).max(0) > 1e-9], atol=1e-5)


def test_the_planted_band_channel_and_time_are_found():
    session = session_of(*recording(200))
    assert run("decode", session, features="bands", bands="beta", **WINDOW).table["score"][0] > 0.9
    assert run("decode", session, features="fourier", bands=["theta", "high"], **WINDOW).table["p"][0] > 0.05
    assert run("decode", session, features="bands", channels=[0, 2], **WINDOW).table["p"][0] > 0.05
    course = run(
        "timecourse", session, features="bands", start_ms=-250, stop_ms=500, window_ms=250, step_ms=250
    )
    assert (course.table["p"] <= 0.05).tolist() == [False, True, False]


@pytest.mark.parametrize("classifier", ["lda", "gaussian", "prototype", "logistic", "svm"])
def test_volts_on_an_offset_score_the_same(classifier):
    table, data = recording(amplitude=0.5)
    plain, volts = (
        run(
            "decode",
            session_of(table, each),
            features="bands",
            classifier=classifier,
            permutations=0,
            **WINDOW,
        )
        for each in (data, 1e-5 * data + 0.003)
    )
    assert volts.table["score"][0] == pytest.approx(plain.table["score"][0], abs=0.02)


def test_both_joins_spikes_and_bands():
    spikes = planted_session(60)
    session = replace(spikes, lfp=Lfp(np.random.default_rng(1).standard_normal((140 * RATE, 2)), RATE))
    fields = {"start_ms": 100, "stop_ms": 300, "bin_ms": 100, "classifier": "prototype"}
    results = {name: run("decode", session, features=name, **fields) for name in (None, "bands", "both")}
    sizes = {name: result.facts["features"] for name, result in results.items()}
    assert results[None].request.features == "spikes" and sizes["both"] == sizes[None] + sizes["bands"]
    assert results["both"].table["score"][0] > 0.9 and results["bands"].table["p"][0] > 0.05
    names = run("importance", session, features="both", **fields).table["unit"]
    assert set(names[-2:]) == {"LFP 0", "LFP 1"}


def test_reference_values(recordings):
    fields = {"label": "contrast", "features": "fourier", "classifier": "svm"}
    data = recordings / "v1-lfp-contrast"
    course = run("timecourse", data, start_ms=-256, stop_ms=256, window_ms=256, step_ms=256, **fields)
    alone = [
        run("decode", data, start_ms=ms, stop_ms=ms + 256, **fields).table["score"][0] for ms in (-256, 0)
    ]
    assert alone == pytest.approx([0.23, 0.88], abs=0.01)
    assert course.table["score"].tolist() == pytest.approx(alone)


def test_what_cannot_be_done_gets_a_sentence():
    session = session_of(*recording(20))
    for data, analysis, fields, sentence in [
        (planted_session(20), "lfp", {}, "has no LFP"),
        (planted_session(20), "ablation", {}, "has no LFP"),
        (planted_session(20), "timecourse", {"features": "both"}, "has no LFP"),
        (session, "decode", {"features": "spikes"}, "no spikes"),
        (session, "decode", {"bands": ["delta"], **WINDOW}, "Empty bands: delta"),
        (session, "decode", {"bands": ["slow"]}, "bands cannot be"),
        (session, "decode", {"channels": [3]}, "no LFP channel 3"),
        (session, "decode", {"classifier": "poisson"}, "needs spike counts"),
        (session, "decode", {"scale": "baseline"}, "no baseline"),
        (session, "timecourse", {"window_ms": 1}, "shorter than one sample"),
        (session, "ablation", {"start_ms": 0, "stop_ms": 2}, "fewer than two"),
    ]:
        with pytest.raises(spikelens.InputError, match=sentence):
            run(analysis, data, **fields)


def test_evoked_traces_and_spectra():
    table, data = recording(amplitude=3, hz=40)
    result = run("lfp", session_of(table, data + 7), label="kind", start_ms=-200, stop_ms=250)
    traces = np.stack(
        [data[int(onset) * RATE - 100 :][:225, 1] for onset in table["onset"][table["kind"] == "b"]]
    )
    traces -= traces[:, :100].mean(axis=1, keepdims=True)
    own = result.table.query("channel == 1 and `class` == 'b'")
    np.testing.assert_allclose(own["time_ms"], np.arange(-200, 250, 2))
    np.testing.assert_allclose(own["mean"], traces.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(own["standard_error"], traces.std(axis=0, ddof=1) / np.sqrt(30), atol=1e-5)
    # The density adds up to the variance: 1 of the noise, and half the squared amplitude of the wave.
    power = result.tables["spectra"].query("channel == 1 and period == 'response'").groupby("class")["power"]
    assert (4 * power.sum()).tolist() == pytest.approx([1, 5.5], rel=0.1)
    assert figures.spectra(result).title == "Channel 1: power spectrum, by kind"
    # A window that starts at the event has the recorded baseline taken from it.
    late = run("lfp", session_of(table, data + 7), label="kind", start_ms=0, stop_ms=250)
    first_ms = late.facts["baseline_ms"][0]
    whole = run("lfp", session_of(table, data + 7), label="kind", start_ms=first_ms, stop_ms=250)
    np.testing.assert_allclose(late.table["mean"], whole.table.query("time_ms >= 0")["mean"], atol=1e-6)
    assert abs(late.table["mean"].mean()) < 0.2


def test_ablation_equals_decoding_and_reports_empty_bands():
    session = session_of(*recording())
    result = run("ablation", session, **WINDOW)
    score = result.table.set_index(["kept", "band", "with_dc"])["score"]
    assert result.facts["empty_bands"] == ["delta"] and "delta" not in set(result.table["band"])
    assert any("Empty bands: delta" in note for note in result.notes)
    others = [band for band in BANDS_HZ if band not in ("DC", "beta")]
    for arm, bands in {("alone", "theta", True): ["DC", "theta"], ("without", "beta", False): others}.items():
        assert score[arm] == run("decode", session, features="bands", bands=bands, **WINDOW).table["score"][0]
    assert "beta" in ablation_figures.alone(result).title
    assert result.table.loc[result.table["change"].idxmin(), "band"] == "beta"
    longer = run("ablation", session_of(*recording(200)), bands=["DC", "theta", "beta"], **WINDOW)
    assert ablation_figures.left_out(longer).title.startswith("The score falls without beta")


def test_low_bands_carry_most_in_the_auditory_demo():
    sessions = {"task": ["speech"], "context": ["behaving"], "subject": ["rat1", "rat2", "rat3"]}
    bands = ["DC", "theta", "beta", "gamma50", "high"]
    table = run("ablation", "demo-auditory", sessions=sessions, bands=bands).table
    alone = table.query("kept == 'alone' and (not with_dc or band == 'DC')").set_index("band")["score"]
    change = table.query("kept == 'without' and with_dc").set_index("band")["change"]
    assert alone[["DC", "theta"]].min() > 0.65 > alone[["beta", "gamma50", "high"]].max()
    assert set(change.nsmallest(2).index) == {"DC", "theta"}
    assert (table["kept"] == "spikes").sum() == 1


def test_no_band_matters_in_noise_and_a_session_without_lfp_is_left_out():
    sessions = [session_of(*recording(100, 0, seed=seed), name=f"s{seed}") for seed in range(5)]
    spikes_only = planted_session(20, name="spikes")
    spikes_only = replace(spikes_only, trials=spikes_only.trials.rename(columns={"stimulus": "kind"}))
    study = Study.of("noise", [spikes_only, *sessions])
    result = run("ablation", study, bands=["DC", "theta", "beta", "high"], **WINDOW)
    assert result.table["score"].between(0.42, 0.58).all() and result.table["p"].min() > 0.05
    assert any("spikes" in note and "no LFP" in note for note in result.notes)
