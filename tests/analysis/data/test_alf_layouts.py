"""ALF folders as ONE writes them, with revisions, parts, namespaces, timescales, probes and tasks."""

from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from one.alf.io import save_object_npy
from writers import counts_of, load, recording

from spikelens import InputError

MADE = recording(trials=6)
COUNTS = MADE.counts(bin_ms=20)
UNITS, SAMPLES = MADE.flat()
ORDER = np.argsort(SAMPLES)
SPIKES = {"times": SAMPLES[ORDER] / MADE.rate, "clusters": UNITS[ORDER]}
LATE = SPIKES | {"times": SPIKES["times"] + 0.3}
TRIALS = {"stimOn_times": MADE.onsets, "choice": np.arange(6) % 2}


def save(folder, name, attributes, **naming):
    folder.mkdir(parents=True, exist_ok=True)
    save_object_npy(folder, attributes, name, **naming)


@pytest.fixture
def alf(tmp_path):
    save(tmp_path / "alf", "trials", TRIALS, namespace="ibl")
    return tmp_path / "alf"


def notes_of(alf):
    assert np.array_equal(counts_of(alf.parent), COUNTS)
    return " ".join(load(alf.parent).notes)


def test_revisions_are_ordered_as_text_and_older_attributes_may_not_fit(alf):
    save(alf / "probe00", "spikes", LATE | {"amps": np.ones(len(UNITS))})
    np.save(alf / "probe00/spikes.depths.npy", np.ones(5))
    save(alf / "probe00", "clusters", {"depths": np.ones(7)})
    save(alf / "probe00/#v10#", "spikes", LATE)
    save(alf / "probe00/#v9#", "spikes", SPIKES)
    save(alf / "probe00/#v9#", "clusters", {"amps": np.ones(3)})
    assert "clusters.depths.npy, which has 7 rows" in notes_of(alf)


def test_many_parts_each_with_a_uuid(alf):
    for part, rows in enumerate(np.array_split(np.arange(len(UNITS)), 11)):
        for index, (name, values) in enumerate(SPIKES.items()):
            save(alf, "spikes", {name: values[rows]}, parts=[f"part{part}", str(UUID(int=2 * part + index))])
    assert "Left out" not in notes_of(alf)
    next(alf.glob("spikes.clusters.part3.*")).unlink()
    with pytest.raises(InputError, match="different parts"):
        load(alf)


@pytest.mark.parametrize(
    ("naming", "named"),
    [
        ({"namespace": "ks"}, "_ks_spikes.times.npy"),
        ({"timescale": "ephysClock"}, "spikes.times_ephysClock.npy"),
        ({"parts": "backup"}, "spikes.times.backup.npy"),
    ],
)
def test_other_spikes_are_named_and_not_mixed_in(alf, naming, named):
    save(alf, "spikes", SPIKES)
    save(alf, "spikes", {"times": LATE["times"], "clusters": 2 - UNITS}, **naming)
    assert named in notes_of(alf)


def test_spikes_on_another_clock_alone_are_refused_by_name(alf):
    save(alf, "spikes", SPIKES, timescale="ephysClock")
    with pytest.raises(InputError, match=r"spikes\.times_ephysClock\.npy, on another clock"):
        load(alf.parent)


def test_trials_of_other_namespaces_join_if_they_fit(alf):
    save(alf, "spikes", SPIKES)
    save(alf, "trials", {"laser": np.arange(6) // 3}, namespace="lab")
    save(alf, "trials", {"stimOn_times": MADE.onsets[:2] + 0.5, "odour": np.ones(2)}, namespace="rig")
    notes = notes_of(alf)
    assert sorted(load(alf).labels) == ["choice", "laser"]
    assert "_rig_trials.stimOn_times.npy" in notes and "_rig_trials.odour.npy" in notes


def test_trials_that_repeat_others_are_left_out_until_chosen(alf):
    save(alf, "spikes", SPIKES)
    save(alf / "task_00", "trials", {"stimOn_times": MADE.onsets[1:] + 0.01})
    assert 'intervals = "task_00"' in notes_of(alf)
    (alf.parent / "session.toml").write_text('[reading]\nintervals = "task_00"')
    assert len(load(alf.parent).trials) == 5


def test_a_sorter_can_be_chosen_and_finds_the_histology_of_its_probe(alf):
    save(alf / "probe00/iblsorter", "spikes", SPIKES)
    save(alf / "probe00/iblsorter", "clusters", {"channels": np.array([1, 0, 1])})
    save(alf / "probe00/iblsorter", "channels", {"rawInd": np.array([0, 2])})
    save(alf / "probe00/pykilosort", "spikes", LATE)
    save(alf / "probe00", "electrodeSites", {"brainLocationIds_ccf_2017": np.array([385, 0, 382])})
    (alf.parent / "session.toml").write_text('[reading]\nunits = "iblsorter"')
    assert "not pykilosort" in notes_of(alf)
    assert load(alf.parent).units["area"].tolist() == ["CA1", "VISp", "CA1"]


def test_one_broken_probe_leaves_the_other(alf):
    save(alf / "probe00", "spikes", SPIKES)
    save(alf / "probe01", "spikes", SPIKES)
    (alf / "probe01/spikes.clusters.npy").write_bytes(b"cut")
    assert "Left out probe01." in notes_of(alf)


def test_the_alf_folder_itself_opens_with_its_tasks(formats):
    assert len(load(formats / "awkward/alf-two-tasks/alf").trials) == 20


@pytest.mark.parametrize(("ids", "expected"), [([2, 0], [2, -1, 1]), ([5, 9, 40], [1, 2, 3])])
def test_metrics_are_joined_by_id_unless_the_ids_are_the_sorters(alf, ids, expected):
    save(alf, "spikes", SPIKES)
    pd.DataFrame({"cluster_id": ids, "snr": 1 + np.arange(len(ids))}).to_parquet(alf / "clusters.metrics.pqt")
    assert load(alf).units["snr"].fillna(-1).tolist() == expected
