"""The samples in formats/awkward, each with the result that its README gives."""

import shutil

import numpy as np
import pytest
from writers import load

import spikelens
from spikelens.analysis.features.selection import select


@pytest.fixture
def awkward(formats):
    return lambda name: load(formats / "awkward" / name)


def spike_counts(session):
    return np.diff(session.activity.offsets).tolist()


def overview_units(session):
    return spikelens.run({"analysis": "overview", "data": session}, cache=False).tables["units"]


@pytest.mark.parametrize("name", ["phy-stale-info", "phy-bombcell", "phy-amplitude-twice"])
def test_phy_folders_open_with_all_their_units(awkward, name):
    session = awkward(name)
    assert spike_counts(session) == [440] * 4 and set(session.units["quality"]) == {"good"}
    assert "n_spikes" not in session.units


def test_good_is_what_the_curator_accepted(awkward):
    session = awkward("phy-unreviewed-good")
    assert session.units["quality"].tolist() == ["good", "unsorted", "unsorted", "mua"]
    request = {"analysis": "psth", "data": session, "units": {"quality": ["good"]}}
    assert set(spikelens.run(request, cache=False).table["unit"]) == {0}


def test_spikeinterface_properties_are_columns(awkward):
    units = awkward("phy-spikeinterface").units
    assert units["si_unit_id"].tolist() == [3, 1, 2]
    assert units["brain_area"].tolist() == units["area"].tolist() == ["V1", "V1", "CA1"]


@pytest.mark.parametrize("name", ["nwb-area-tetrode", "nwb-area-group"])
def test_nwb_areas(awkward, name):
    assert awkward(name).units["area"].tolist() == ["V1", "CA1"]


def test_the_allen_layout(awkward):
    units = overview_units(awkward("nwb-allen"))
    assert units[["unit", "area", "trials_observed"]].to_numpy().tolist() == [[0, "V1", 20], [2, "CA1", 10]]


def test_a_unit_with_no_interval_was_never_observed(awkward):
    session = awkward("nwb-empty-obs")
    units = overview_units(session)
    assert units["trials_observed"].tolist() == [20, 0] and np.isnan(units["rate_hz"][1])
    rates = spikelens.run({"analysis": "psth", "data": session}, cache=False).table.groupby("unit")["rate_hz"]
    assert rates.mean().dropna().to_dict() == {0: pytest.approx(10, rel=0.1)}


def test_an_invalid_stretch_with_no_stop_runs_to_the_end(awkward):
    assert len(select(awkward("nwb-open-invalid")).recorded_over(0, 1000).rows) == 15


def test_an_events_table_can_be_the_trials(awkward):
    session = awkward("nwb-events-table")
    assert session.trials["onset"].tolist() == list(range(2, 41, 2)) and session.labels == ["side"]


def test_a_column_that_points_into_a_table_gives_its_labels(awkward):
    assert awkward("nwb-trial-region").trials["image"].tolist() == ["face", "house"] * 10


@pytest.mark.parametrize(("probe", "volts"), [("probeA", 1), ("probeB", 2)])
def test_lfps_of_one_name_can_each_be_chosen(awkward, formats, tmp_path, probe, volts):
    name = f"{probe}/LFP/ElectricalSeries"
    assert name in " ".join(awkward("nwb-lfp-same-name").notes)
    shutil.copy(formats / "awkward/nwb-lfp-same-name/s.nwb", tmp_path)
    (tmp_path / "session.toml").write_text(f"[reading]\nlfp = '{name}'")
    assert (load(tmp_path).lfp.data[:9] == volts).all()


def test_a_filtered_series_is_named(awkward):
    assert awkward("nwb-theta-as-lfp").notes == (
        "The LFP is read from theta, which the file marks as filtered to a band.",
        "The onset is the trials' start_time.",
    )


def test_spikes_open_beside_a_broken_lfp(awkward):
    session = awkward("nwb-lfp-bad-timestamps")
    assert session.lfp is None and spike_counts(session) == [440]
    assert session.notes[0].startswith("Left out the LFP") and "timestamp" in session.notes[0]


def test_the_ibl_layout(awkward):
    units = awkward("alf-ibl-area").units
    assert units["area"].tolist() == ["VISp", "VISp", "CA1", "CA1"] and units["electrode"].is_unique


def test_a_revised_table_replaces_an_older_file(awkward):
    assert awkward("alf-table-vs-old-file").trials["onset"][0] == 2.06


def test_tasks_are_joined(awkward):
    trials = awkward("alf-two-tasks").trials
    assert trials["task"].tolist() == ["task_00"] * 4 + ["task_01"] * 16
    assert trials["onset"].tolist() == list(range(2, 41, 2))


def test_parts_are_joined(awkward):
    assert spike_counts(awkward("alf-parts")) == [440] * 3


def test_metrics_may_lack_an_empty_cluster(awkward):
    session = awkward("alf-short-metrics")
    assert spike_counts(session) == [440, 440, 440, 0]
    assert session.units["label"].fillna(-1).tolist() == [1, 0, 1, -1]
