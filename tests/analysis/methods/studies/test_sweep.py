from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted_session

import spikelens
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.study import Study
from spikelens.analysis.methods.activity.psth import Psth
from spikelens.analysis.methods.population.decode import Decode
from spikelens.analysis.methods.population.timecourse import Timecourse
from spikelens.analysis.methods.studies import running, variants
from spikelens.analysis.methods.studies.ablation import Ablation
from spikelens.analysis.methods.studies.sweep import Sweep
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.controller.sweep_of import sweep_of

SESSION = planted_session(trials=90, units=6, classes=3, effect_hz=10)
WINDOW = {"start_ms": 100, "stop_ms": 300}


def sweep(data=SESSION, cache=False, **fields):
    return spikelens.run({"analysis": "sweep", "data": data, **WINDOW, **fields}, cache=cache)


def decode(data=SESSION, **fields):
    request = {"analysis": "decode", "data": data, "permutations": 0, **WINDOW, **fields}
    return spikelens.run(request, cache=False).table["score"].item()


@given(
    lengths=st.lists(st.sampled_from([-100, 50, 100, 120, 200]), min_size=1, max_size=3, unique=True),
    bin_ms=st.sampled_from([None, 25, 50]),
    classifier=st.sampled_from(["lda", "prototype", "correlation", "poisson", "gaussian", "knn"]),
    balance=st.sampled_from(["weights", "subsample"]),
)
def test_every_point_is_the_score_of_its_own_decoding(lengths, bin_ms, classifier, balance):
    fields = {"bin_ms": bin_ms, "classifier": classifier, "balance": balance}
    table = sweep(vary="length_ms", values=lengths, **fields).table.set_index("length_ms")
    for length in lengths:
        start, stop = (100, 100 + length) if length > 0 else (length, 0)
        assert table.loc[length, "score"] == pytest.approx(decode(start_ms=start, stop_ms=stop, **fields))


def test_a_short_window_keeps_the_trials_that_a_long_one_loses():
    onsets = SESSION.trials["onset"].to_numpy()
    stops = onsets + np.where(np.arange(90) % 3, 0.5, 0.25)
    cut = replace(SESSION, observed=Intervals(seconds_to_ticks(onsets - 0.2), seconds_to_ticks(stops)))
    table = sweep(cut, vary="stop_ms", values=[200, 300]).table
    assert table["score"].tolist() == [decode(cut, stop_ms=stop) for stop in (200, 300)]


def test_unit_subsets_score_as_those_units_do():
    result = sweep(vary="unit_count", values=[1, 6], subsets=8, pool="all", bin_ms=100)
    points, means = result.tables["points"], result.table.set_index("unit_count")
    singles = np.array([decode(units=[unit], bin_ms=100) for unit in range(6)])
    assert (
        np.abs(points["score"][points["unit_count"] == 1].to_numpy()[:, None] - singles).min(1).max() < 1e-9
    )
    assert means.loc[6, "score"] == pytest.approx(decode(bin_ms=100))
    assert means.loc[1, "low"] < means.loc[1, "score"] < means.loc[1, "high"] < means.loc[6, "score"]


def test_only_new_points_are_computed(monkeypatch):
    decoded, original = [], variants._decode
    monkeypatch.setattr(
        variants, "_decode", lambda *args, drawn: decoded.append(args[2][0].stop_ms) or original(*args, drawn)
    )
    first = sweep(vary="stop_ms", values=[150, 200], seed=41, cache=True)
    second = sweep(vary="length_ms", values=[50, 100, 150], seed=41, cache=True)
    assert sorted(decoded) == [150, 200, 250]
    assert second.table["score"][:2].tolist() == first.table["score"].tolist()
    other = sweep(planted_session(seed=5), vary="stop_ms", values=[150, 200], seed=41, cache=True)
    assert len(decoded) == 5 and other.table["score"].tolist() != first.table["score"].tolist()


def test_results_are_published_as_they_arrive(monkeypatch):
    monkeypatch.setattr(running, "_PUBLISH_EVERY_S", -1)
    seen = []
    Runner(False, seen.append).run(Sweep(data=SESSION, vary="bin_ms", values=[50, 100, 200], **WINDOW))
    assert [len(result.table) for result in seen] == [1, 2, 3] and all(result.partial for result in seen)


def test_two_fields_across_a_study_split_by_a_key():
    sessions = [
        planted_session(seed=seed, name=f"s{seed}", effect_hz=3 + 6 * (seed % 2), area="AB"[seed % 2])
        for seed in range(6)
    ]
    fields = {"vary": "length_ms", "values": [-100, 200], "by": "area"}
    result = sweep(Study.of("study", sessions), **fields)
    means = result.table.set_index(["group", "length_ms"])
    assert means.loc[("B", 200), "low"] > means.loc[("A", 200), "score"] and (means["sessions"] == 3).all()
    assert (result.tables["anova"]["p"] < 0.05).all()
    assert (result.tables["follow_ups"]["p_bonferroni"] < 0.05).tolist() == [False, True]
    crossed = sweep(
        Study.of("study", sessions), second="classifier", second_values=["lda", "poisson"], **fields
    )
    assert len(crossed.table) == 8 and crossed.tables["anova"]["group"].unique().tolist() == ["A", "B"]


def test_a_point_that_cannot_run_gets_a_sentence():
    result = sweep(vary="length_ms", values=[20, 100], bin_ms=50)
    assert result.table["length_ms"].tolist() == [100]
    assert "at window length 20 ms: bin_ms is 50 ms, longer than" in " ".join(result.notes)


def test_lengths_and_bins_are_crossed_so_that_every_bin_fills_its_window():
    result = sweep(vary="length_ms", second="bin_ms", classifier="prototype")
    table, methods = result.table, result.methods()
    assert (table["length_ms"] % table["bin_ms"] == 0).all() and not result.notes
    assert set(table["bin_ms"]) == set(result.request.second_values) and table["length_ms"].min() < 0
    assert (table["length_ms"].min(), table["length_ms"].max()) == (-160, 640)
    assert "from -160 to 740 ms after onset" in methods and "6 units and 90 trials" in methods
    assert "stimulus into s0 (30 trials)" in methods and "interval" not in methods


@pytest.mark.parametrize("classifier", ["lda", "knn"])
def test_time_that_whole_bins_leave_over_gets_a_note(classifier):
    result = sweep(vary="length_ms", values=[75, 80], bin_ms=40, classifier=classifier)
    assert result.notes == [
        "Whole bins of 40 ms from 100 ms end at 140 ms, so the time from there to 175 ms is not used."
    ]


def test_any_field_can_be_swept_and_any_curve():
    assert sweep(vary="units", values=[[0], [0, 1, 2]]).table["units"].tolist() == ["0", "0 + 1 + 2"]
    request = Timecourse(data=SESSION, step_ms=100, classifier="prototype", start_ms=0, stop_ms=400)
    result = spikelens.run(sweep_of(request, "window_ms").replace(values=[100, 200]))
    alone = spikelens.run(request.replace(window_ms=200, permutations=0)).table
    assert result.tables["curves"].query("window_ms == 200")["score"].tolist() == alone["score"].tolist()
    assert result.table["score"].iloc[1] == alone["score"].max()


def test_a_swept_map_counts_by_its_peak():
    fixed = {"windows_ms": [100], "step_ms": 100}
    swept = sweep(of="scalespace", values=["normal"], fixed=fixed)
    alone = {"analysis": "scalespace", "data": SESSION, "distribution": "normal", **WINDOW, **fixed}
    assert swept.table["score"].item() == pytest.approx(spikelens.run(alone).table["score"].max())


def test_ablation_publishes_before_any_band_has_been_left_out(monkeypatch):
    monkeypatch.setattr(running, "_PUBLISH_EVERY_S", -1)
    seen = []
    request = Ablation(data="demo-auditory/rat6-day4-speech-behaving", bands=["DC", "high"])
    final = Runner(False, seen.append).run(request)
    assert "without" not in set(seen[0].table["kept"]) and seen[0].table["p"].isna().all()
    assert set(final.table["kept"]) == {"all", "alone", "without", "spikes"}


def test_each_field_that_is_offered_has_a_sweep_that_runs():
    request = Decode(data=SESSION, **WINDOW)
    offered = {name: sweep_of(request, name) for name in Decode.model_fields}
    assert (
        offered["where"] is offered["k"] is offered["data"] is sweep_of(Psth(data=SESSION), "bin_ms") is None
    )
    for name in ("bin_ms", "stop_ms", "start_ms", "classifier", "shrinkage", "folds", "scale", "seed"):
        assert len(spikelens.run(offered[name], cache=False).table) > 1, name


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"vary": "data", "values": ["elsewhere"]}, "no field 'data'"),
        ({"fixed": {"data": "elsewhere"}}, "no field 'data'"),
        ({"grid_of": [{"data": ["elsewhere"]}]}, "no field 'data'"),
        ({"vary": "where"}, "list the values"),
        ({"vary": "bin_ms", "second": "bin_ms"}, "varied already"),
        ({"vary": "stop_ms", "values": [None, 200]}, "number of ms"),
        ({"vary": "length_ms", "values": ["long"]}, "number of ms"),
        ({"vary": "unit_count", "values": [7], "pool": "all"}, "6 units, fewer than 7"),
        ({"vary": "seed", "values": range(500), "second": "folds", "second_values": range(2, 200)}, "limit"),
    ],
)
def test_an_impossible_sweep_names_its_cause(fields, message):
    with pytest.raises(spikelens.InputError, match=message):
        sweep(**fields)


def test_window_bin_and_channel_sweeps_of_real_tones(recordings):
    base = {"label": "frequency_hz", "classifier": "prototype", "start_ms": 0, "stop_ms": 50}

    def scores(vary, values):
        return sweep(recordings / "auditory-tones", vary=vary, values=values, **base).table.set_index(vary)[
            "score"
        ]

    windows, bins, channels = (
        scores("length_ms", [-50, 50]),
        scores("bin_ms", [10, 50]),
        scores("unit_count", [1, 4, 10]),
    )
    assert windows[50] == bins[50] == pytest.approx(0.2553, abs=1e-4)
    assert windows[-50] == pytest.approx(1 / 22, abs=0.02) and bins[10] > 0.2
    assert channels.is_monotonic_increasing and channels[10] > 1.5 * channels[1]


@pytest.mark.parametrize(
    ("analysis", "fields"), [("survey", {}), ("sweep", {"vary": "seed", "values": [0], "match": False})]
)
def test_passive_and_behaving_blocks_are_decoded_apart_unless_a_field_names_them(analysis, fields):
    session = replace(SESSION, trials=SESSION.trials.assign(context=["passive"] * 40 + ["behaving"] * 50))
    request = {"analysis": analysis, "data": session, **WINDOW, **fields}
    for by in (None, ["context"]):
        apart = spikelens.run({**request, "by": by})
        assert dict(zip(apart.table["group"], apart.table["score"], strict=True)) == pytest.approx(
            {name: decode(session, where={"context": [name]}) for name in ("passive", "behaving")}
        )
    assert apart.facts["sessions"] == 1 and any("taken apart" in note for note in apart.notes)
    pooled = spikelens.run({**request, "where": {"context": ["passive", "behaving"]}})
    assert pooled.table["score"].tolist() == pytest.approx([decode(session)])
    assert len(spikelens.run({**request, "label": "context"}).table) == 1


@pytest.mark.parametrize(
    ("name", "present", "fields"),
    [
        ("start_ms", 100, {}),
        ("stop_ms", 300, {}),
        ("length_ms", 200, {}),
        ("bin_ms", 40, {"bin_ms": 40}),
        ("shrinkage", 0.2, {"shrinkage": 0.2}),
        ("k", 7, {"classifier": "knn", "k": 7}),
    ],
)
def test_default_values_surround_the_present_one(name, present, fields):
    request = Sweep(data=SESSION, vary=name, **WINDOW, **fields)
    values = request.resolve(Runner().context(request)).values
    assert present in values[1:-1] and len(values) <= 9


def test_impossible_windows_are_skipped_and_not_drawn_as_chance():
    fields = {"values": [100, 200], "second": "stop_ms", "second_values": [150, 400], "draw": "map"}
    result = sweep(vary="start_ms", **fields)
    assert result.table[["start_ms", "stop_ms"]].to_numpy().tolist() == [[100, 150], [100, 400], [200, 400]]
    assert "Skipped 1 setting" in result.notes[0]
    crosses = result.figure().data[1]
    assert (list(crosses.x), list(crosses.y), crosses.hovertext) == ([1], [0], ("not tried",))


def test_editing_one_list_leaves_the_other_alone():
    request = Sweep(data=SESSION, vary="length_ms", second="bin_ms", **WINDOW)
    context = Runner().context(request)
    usual = request.resolve(context)
    assert request.replace(values=[80]).resolve(context).second_values == usual.second_values
    assert request.replace(second_values=[20]).resolve(context).values == usual.values
    assert {"bin_ms", "stop_ms"} <= usual.idle_fields(context) and "start_ms" not in usual.idle_fields(
        context
    )
