"""One simulated recording, saved in the layouts of labs' own MATLAB and NumPy files."""

import itertools

import matio
import numpy as np
import pandas as pd
import pytest
import tomli_w
import writers
from scipy import sparse
from scipy.io import savemat
from typer.testing import CliRunner

import spikelens
from spikelens import InputError

MADE = writers.recording(trials=12)
COUNTS = MADE.counts(bin_ms=20)  # [trial, unit, bin]
SIDES = MADE.labels["side"].to_numpy(str)
TRAINS_S = [np.sort(train) / MADE.rate for train in MADE.trains.values()]
IN_SECONDS, IN_MS = ({"spike_times": unit, "trial_times": unit} for unit in ("s", "ms"))
BINS = {"bin_ms": 20, "start_ms": writers.FIRST_MS}
SAVERS = {
    "scipy": lambda path, content: savemat(path, content, do_compression=True),
    "v7": lambda path, content: matio.save_to_mat(str(path), content, version="v7"),
    "v7.3": lambda path, content: matio.save_to_mat(str(path), content, version="v7.3"),
}


def cells(entries, shape=(1, -1)):
    array = np.empty(len(entries), object)
    for place, entry in enumerate(entries):
        array[place] = np.array([entry]) if isinstance(entry, str) else entry
    return array.reshape(shape)


def structs(**fields):
    array = np.empty((1, len(next(iter(fields.values())))), [(name, object) for name in fields])
    for name, entries in fields.items():
        array[name] = cells([np.array([[one]]) if isinstance(one, float) else one for one in entries])
    return array


def around_ms(trial, unit):
    """A column of the unit's spikes, in ms after the trial's onset."""
    samples = np.sort(list(MADE.trains.values())[unit]) - np.rint(MADE.onsets[trial] * MADE.rate)
    return samples[(samples > -15_000) & (samples < 30_000)][:, None] / 30


BY_TRIAL = cells([around_ms(*place) for place in np.ndindex(12, 3)], (12, 3))


def saved(folder, content, saver="scipy", name="day.mat"):
    SAVERS[saver](folder / name, content)
    return folder / name


def assert_is_the_recording(session):
    assert np.array_equal(writers.counts_of(session), COUNTS)
    assert session.trials["side"].tolist() == SIDES.tolist()


@pytest.mark.parametrize("saver", SAVERS)
def test_cells_by_unit_and_by_trial_and_unit(tmp_path, saver):
    content = {
        "by_unit": cells([train[:, None] for train in TRAINS_S]),
        "cut": BY_TRIAL,
        "turned": BY_TRIAL.T,
    }
    path = saved(tmp_path, content | {"side": cells(SIDES.tolist()), "flash": MADE.onsets[None]}, saver)
    variables = {"spikes": "by_unit", "axes": ["unit"], "trials": ["side"]}
    session = spikelens.from_file(path, variables=variables, columns={"onset": "flash"}, reading=IN_SECONDS)
    assert_is_the_recording(session)
    assert session.unit_ids.tolist() == [1, 2, 3]
    for name, axes in [("cut", ["trial", "unit"]), ("turned", ["unit", "trial"])]:
        variables = {"spikes": name, "axes": axes, "trials": "side"}
        assert_is_the_recording(spikelens.from_file(path, variables=variables, reading=IN_MS))


@pytest.mark.parametrize("saver", SAVERS)
def test_struct_arrays_of_trials_and_of_units(tmp_path, saver):
    trial = structs(
        spikes=[cells([train + 700 for train in row]) for row in BY_TRIAL],
        raster=[np.c_[row, np.zeros((3, extra))] for extra, row in enumerate(COUNTS)],
        side=SIDES.tolist(),
        shown=[700.0] * 12,
        reward=[1.0, np.empty((0, 0))] * 6,
    )
    unit = structs(
        area=["V1", "V1", "MT"],
        trial=[structs(times=list(column), side=SIDES.tolist()) for column in BY_TRIAL.T],
    )
    path = saved(tmp_path, {"trial": trial, "unit": unit}, saver)
    variables = {"spikes": "trial.spikes", "axes": ["trial", "unit"], "trials": "trial"}
    session = spikelens.from_file(path, variables=variables, columns={"onset": "trial.shown"}, reading=IN_MS)
    assert_is_the_recording(session)
    assert session.labels == ["side", "reward"] and session.trials["reward"].isna().sum() == 6
    variables = {"counts": "trial.raster", "axes": ["trial", "unit", "bin"], "trials": "trial.side", **BINS}
    assert_is_the_recording(spikelens.from_file(path, variables=variables))
    with pytest.raises(InputError, match="differ in their number of units"):
        spikelens.from_file(path, variables=variables | {"axes": ["trial", "bin", "unit"]})
    variables = {"spikes": "unit.trial.times", "axes": ["unit", "trial"]}
    variables |= {"trials": "unit.trial.side", "units": "unit.area"}
    session = spikelens.from_file(path, variables=variables, reading=IN_MS)
    assert_is_the_recording(session)
    assert session.units["area"].tolist() == ["V1", "V1", "MT"]


@pytest.mark.filterwarnings("ignore:duration_to_mat")
@pytest.mark.parametrize("saver", ["v7", "v7.3"])
def test_tables_strings_categoricals_and_durations(tmp_path, saver):
    table = pd.DataFrame({"side": pd.Categorical(SIDES), "word": ["चूहा", None] * 6})
    table["onset"] = pd.to_timedelta(MADE.onsets, "s")
    units = pd.DataFrame({"unit": ["c", "a", "b"], "times": cells([one[:, None] for one in TRAINS_S], -1)})
    content = {"T": table, "U": units, "kind": pd.Categorical(["x", None, "y"] * 4)}
    path = saved(tmp_path, content | {"name": SIDES.astype(np.dtypes.StringDType())[None]}, saver)
    variables = {"spikes": "U.times", "axes": "unit", "trials": ["T", "kind", "name"], "units": "U"}
    session = spikelens.from_file(path, variables=variables, reading={"spike_times": "s"})
    assert session.trials["onset"].tolist() == pytest.approx(MADE.onsets, abs=1e-6)
    assert session.trials["side"].tolist() == session.trials["name"].tolist() == SIDES.tolist()
    assert session.trials["word"].fillna("-").tolist() == ["चूहा", "-"] * 6
    assert session.trials["kind"].fillna("-").tolist() == ["x", "-", "y"] * 4
    assert session.unit_ids.tolist() == ["c", "a", "b"]
    assert np.diff(session.activity.offsets).tolist() == list(map(len, TRAINS_S))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_dense_array_with_its_axes_in_any_order(tmp_path, order):
    centres = np.arange(writers.FIRST_MS, writers.LAST_MS, 20) + 10
    np.savez(tmp_path / "day.npz", X=COUNTS.transpose(order), side=SIDES, t=centres)
    variables = {"counts": "X", "axes": [("trial", "unit", "bin")[at] for at in order], "trials": "side"}
    variables |= {"bin_times": "t", "bin_marks": "centre"}
    assert_is_the_recording(spikelens.from_file(tmp_path / "day.npz", variables=variables, reading=IN_MS))


@pytest.mark.parametrize("extra", [[3] * 12, range(12)])
def test_bins_that_count_from_each_trials_start_are_moved_to_its_onset(tmp_path, extra):
    counts = [np.pad(own, [(0, 0), (bins, 12 - bins)]) for own, bins in zip(COUNTS, extra, strict=True)]
    np.savez(path := tmp_path / "day.npz", X=counts, side=SIDES, onset=200 + 20 * np.array(extra))
    variables = DENSE | {"trials": ["side", "onset"], "bin_ms": 20, "start_ms": 0}
    with pytest.raises(InputError, match="bins_from"):
        spikelens.from_file(path, variables=variables, reading=IN_MS)
    assert_is_the_recording(
        spikelens.from_file(path, variables=variables | {"bins_from": "trial"}, reading=IN_MS)
    )


def test_other_layouts_of_spike_times(tmp_path):
    padded = np.full((max(map(len, TRAINS_S)), 3), np.nan)
    for unit, train in enumerate(TRAINS_S):
        padded[: len(train), unit] = train
    rows = np.array(
        [(t, trial + 1, unit) for (trial, unit), ms in np.ndenumerate(BY_TRIAL) for t in ms[:, 0]]
    )
    content = {f"sig{number}": train for number, train in zip((2, 9, 10), TRAINS_S, strict=True)}
    content |= {"padded": padded, "rows": rows, "side": SIDES, "onset": MADE.onsets}
    np.savez(path := tmp_path / "day.npz", **content, zeros=np.nan_to_num(padded))
    on_one_clock = {"trials": ["side", "onset"]}
    for variables, reading in [
        ({"spikes": "sig*", "axes": "unit", **on_one_clock}, IN_SECONDS),
        ({"spikes": "padded", "axes": ["spike", "unit"], **on_one_clock}, IN_SECONDS),
        ({"spikes": "rows:1", "axes": "spike", "spike_trials": "rows:2", "spike_units": "rows:3"}, IN_MS),
    ]:
        assert_is_the_recording(
            spikelens.from_file(path, variables={"trials": "side"} | variables, reading=reading)
        )
    with pytest.raises(InputError, match="pad with NaN"):
        spikelens.from_file(
            path, variables={"spikes": "zeros", "axes": ["spike", "unit"]}, reading=IN_SECONDS
        )


def test_conditions_become_a_label_and_have_no_order(tmp_path):
    path = saved(
        tmp_path, {"events": BY_TRIAL.reshape(4, 3, 3).transpose(2, 0, 1), "angle": [0, 45, 90, 135]}
    )
    variables = {"spikes": "events", "axes": ["unit", "condition", "trial"], "conditions": "angle"}
    session = spikelens.from_file(path, variables=variables, reading=IN_MS)
    assert np.array_equal(writers.counts_of(session), COUNTS) and not session.ordered
    assert session.trials["angle"].tolist() == np.repeat([0, 45, 90, 135], 3).tolist()


def test_sparse_bins_through_the_whole_session(tmp_path):
    raster = np.random.default_rng(0).poisson(0.3, (2, 3_000)).astype(float)
    path = saved(tmp_path, {"raster": sparse.csc_array(raster), "onset": [2.0, 9.0, 20.0]})
    variables = {"counts": "raster", "axes": ["unit", "bin"], "bin_ms": 10, "start_ms": 0, "trials": "onset"}
    session = spikelens.from_file(path, variables=variables, reading={"trial_times": "s"})
    expected = [raster[:, first : first + 20].reshape(2, 10, 2).sum(axis=2) for first in (200, 900, 2_000)]
    assert np.array_equal(writers.counts_of(session, 0, 200), expected)


def test_one_session_toml_serves_a_folder_of_like_files(tmp_path):
    for name, spikes in [("a", BY_TRIAL), ("b", BY_TRIAL[:, :1])]:
        saved(tmp_path, {"spikes": spikes}, name=f"{name}.mat")
    saved(tmp_path, {"side": cells(SIDES.tolist())}, name="stimuli.mat")
    (tmp_path / "c.mat").write_bytes(b"cut short")
    stated = {
        "variables": {"spikes": "spikes", "axes": ["trial", "unit"], "trials": ["side"]},
        "reading": IN_MS,
    }
    (tmp_path / "session.toml").write_text(tomli_w.dumps(stated))
    (tmp_path / "b.toml").write_text('subject = "rat2"')
    first, second, damaged = spikelens.open_data(tmp_path).sources
    assert_is_the_recording(first.load())
    assert_is_the_recording(writers.load(tmp_path / "a.mat"))
    assert "side is taken from stimuli.mat." in first.load().notes
    assert (
        np.array_equal(writers.counts_of(second.load()), COUNTS[:, :1]) and second.meta["subject"] == "rat2"
    )
    with pytest.raises(InputError, match=r"c\.mat cannot be read"):
        damaged.load()


def test_npy_files_are_one_session_with_a_table_of_trials_beside_them(tmp_path):
    np.save(tmp_path / "X.npy", COUNTS)
    np.save(tmp_path / "block.npy", np.arange(12) // 6)
    pd.DataFrame({"side": SIDES}).to_csv(tmp_path / "trials.csv", index=False)
    with pytest.raises(InputError, match=r"X +12 × 3 × \d+ numbers\n +block +12 numbers"):
        writers.load(tmp_path)
    variables = {"counts": "X", "axes": ["trial", "unit", "bin"], "trials": ["block"], **BINS}
    (tmp_path / "session.toml").write_text(tomli_w.dumps({"variables": variables}))
    for path in (tmp_path, tmp_path / "block.npy"):
        assert_is_the_recording(writers.load(path))
    np.save(tmp_path / "block.npy", np.arange(12) // 4)
    assert writers.load(tmp_path).trials["block"].max() == 2


def test_a_stray_file_of_arrays_is_no_session_beside_real_ones(tmp_path):
    for name in ("day", "stimuli"):
        (tmp_path / name).mkdir()
    writers.tables(MADE, tmp_path / "day")
    saved(tmp_path / "stimuli", {"frames": np.ones(3)})
    assert [source.short_name for source in spikelens.open_data(tmp_path).sources] == ["day"]


CUT = {"spikes": "cut", "axes": ["trial", "unit"]}
DENSE = {"counts": "X", "axes": ["trial", "unit", "bin"]}


@pytest.mark.parametrize(
    ("variables", "reading", "message"),
    [
        ({"spikes": "cut"}, IN_MS, r"each of its 2 axes \(12 × 3\)"),
        (CUT, {}, "does not say in what unit the times of cut"),
        (CUT | {"trials": "onset"}, {"spike_times": "ms"}, "in what unit the times of onset"),
        (CUT | {"axes": ["unit", "trial"], "trials": "onset"}, IN_MS, "not one value for each of 3 trials"),
        (CUT | {"spikes": "cot"}, IN_MS, "Did you mean 'cut'"),
        (CUT | {"axis": "unit"}, IN_MS, "Did you mean 'axes'"),
        (CUT | {"counts": "X"}, IN_MS, "Keep one"),
        (DENSE, {}, "does not say when the bins"),
        (DENSE | {"bin_times": "t"}, IN_MS, "its start, centre or end"),
        (DENSE | {"bin_times": "t"}, {}, "in what unit the times of t"),
        (DENSE | BINS | {"counts": "rates"}, {}, "not rates"),
        (DENSE | BINS | {"axes": ["trial", "trial", "bin"]}, {}, "only condition can come twice"),
    ],
)
def test_what_is_not_stated_is_asked_for(tmp_path, variables, reading, message):
    content = {"cut": BY_TRIAL, "X": COUNTS, "rates": COUNTS / 3, "t": np.arange(COUNTS.shape[2])}
    with pytest.raises(InputError, match=message):
        path = saved(tmp_path, content | {"onset": np.zeros(12)})
        spikelens.from_file(path, variables=variables, reading=reading)


def test_inspect_lists_the_variables_and_nothing_is_unpickled(tmp_path):
    from spikelens.cli import app

    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    np.savez(path := tmp_path / "day.npz", X=COUNTS, ragged=np.array([Marker(), None]))
    with pytest.raises(InputError, match="never unpickled"):
        spikelens.from_file(path, variables={"spikes": "ragged", "axes": "unit"}, reading=IN_MS)
    assert np.array_equal(writers.counts_of(spikelens.from_file(path, variables=DENSE | BINS)), COUNTS)
    outcome = CliRunner().invoke(app, ["inspect", str(path)])
    said = outcome.output + str(outcome.exception)
    assert "X       12 × 3 ×" in said and "ragged  Python objects" in said and "[variables]" in said
    assert not (tmp_path / "unpickled").exists()


def test_further_events_and_reaction_times_in_seconds():
    trials = {"onset": [1000, 3000], "GoCue": [1200, 3300], "reward (ms)": [1500, 3600], "RT": [0.372, 0.4]}
    reading = {"trial_times": "ms", "events": ["GoCue", "reward (ms)"], "reaction_s": "RT"}
    session = spikelens.from_spikes(trials, [[1.1, 3.2]], reading=reading)
    assert session.events == ["onset", "GoCue_time", "reward_time"]
    assert session.trials["GoCue_time"].tolist() == [1.2, 3.3]
    assert session.trials[session.role("reaction_ms")].tolist() == [372, 400]
