"""Brain areas and noise are read alike in every format, and Phy's labels as Phy reads them."""

import numpy as np
import pandas as pd
import pytest
import writers
from writers import counts_of, load, recording

from spikelens import InputError, from_counts, from_spikes

MADE = recording(trials=6)
COUNTS = MADE.counts(bin_ms=20)
TRAINS = {unit: train / MADE.rate for unit, train in MADE.trains.items()}


def as_tables(columns, folder):
    pd.DataFrame({"unit": range(3), **columns}).to_csv(
        writers.tables(MADE, folder) / "units.csv", index=False
    )
    return folder


def as_phy(columns, folder):
    for name, values in columns.items():
        frame = pd.DataFrame({"cluster_id": range(3), name: values})
        frame.to_csv(folder / f"cluster_{name}.tsv", sep="\t", index=False)
    return writers.phy(MADE, folder)


def as_alf(columns, folder):
    pd.DataFrame(columns).to_parquet(folder / "clusters.metrics.pqt")
    return writers.alf(MADE, folder)


def as_nwb(columns, folder):
    file = writers.nwb_file(MADE, observed=[np.array([[0.0, 99]])] * 3)
    for name, values in columns.items():
        file.units.add_column(name, "", data=values)
    return writers.save_nwb(file, folder)


def as_counts(columns, folder):
    return from_counts(MADE.trials, COUNTS, np.arange(-200, 1001, 20) / 1000, units=columns)


def as_arrays(columns, folder):
    return from_spikes(MADE.trials, TRAINS, units={"unit": range(3), **columns})


@pytest.mark.parametrize("write", [as_tables, as_phy, as_alf, as_nwb, as_counts, as_arrays])
@pytest.mark.parametrize(("area", "label"), [("brainArea", "quality"), ("location", "group")])
def test_noise_is_left_out_and_the_area_has_one_name(write, area, label, tmp_path):
    session = load(write({area: ["V1", "MT", "CA1"], label: ["good", "Noise", "mua"]}, tmp_path))
    assert session.units[["unit", "area"]].to_numpy().tolist() == [[0, "V1"], [2, "CA1"]]
    assert np.array_equal(counts_of(session), COUNTS[:, [0, 2]])
    assert [note for note in session.notes if "onset" not in note] == [
        "Left out 1 cluster labelled noise: 1."
    ]


def test_noise_can_be_kept_and_the_area_named(tmp_path):
    as_tables({"site": ["a", "b", "c"], "region": ["x"] * 3, "quality": ["noise"] * 3}, tmp_path)
    with pytest.raises(InputError, match=r"every cluster is labelled noise.*keep_noise"):
        load(tmp_path)
    (tmp_path / "session.toml").write_text("[columns]\narea = 'site'\n[reading]\nkeep_noise = true")
    assert load(tmp_path).units["area"].tolist() == ["a", "b", "c"]


def test_units_that_prefer_a_noise_stimulus_stay():
    assert len(as_arrays({"group": ["tone", "noise", "tone"]}, None).units) == 3


def test_atlas_ids_become_acronyms_in_either_hemisphere():
    areas = as_arrays({"atlas_id": [-385, 0, 123456789]}, None).units["area"]
    assert areas.fillna("-").tolist() == ["VISp", "-", "123456789"]


def test_a_curators_own_quality_stays_and_phys_noise_still_goes(tmp_path):
    columns = {"quality": [5, 1, 3], "group": ["drift", "noise", None], "KSLabel": ["good"] * 3}
    assert load(as_phy(columns, tmp_path)).units["quality"].tolist() == [5, 3]


def test_kilosorts_label_stands_in_only_with_a_note(tmp_path):
    session = load(as_phy({"group": ["unsorted"] * 3, "KSLabel": ["good", "mua", "good"]}, tmp_path))
    assert session.units["quality"].tolist() == ["good", "mua", "good"]
    assert session.notes == ("No cluster was curated in Phy, so quality is Kilosort's own label.",)


@pytest.mark.parametrize(("extra_spikes", "units"), [(0, [0, 2]), (1, [0, 1, 2])])
def test_cluster_info_counts_only_if_it_is_of_these_spikes(tmp_path, extra_spikes, units):
    counts = [len(train) + extra_spikes for train in MADE.trains.values()]
    info = pd.DataFrame({"cluster_id": range(3), "group": ["good", "noise", "good"], "n_spikes": counts})
    info.to_csv(writers.phy(MADE, tmp_path) / "cluster_info.tsv", sep="\t", index=False)
    assert load(tmp_path).units["unit"].tolist() == units


def test_any_table_of_clusters_is_read_and_a_broken_one_left_out(tmp_path):
    (writers.phy(MADE, tmp_path) / "metrics.csv").write_text("cluster_id,snr\n2,4.5\n0,1.5\n")
    (tmp_path / "cluster_depth.tsv").write_text("cluster_id\tdepth\n0\t1\n0\t2\n")
    (tmp_path / "licks.csv").write_text("id,time\n0,1.5\n")
    session = load(tmp_path)
    assert session.units.fillna(0).to_dict("list") == {"unit": [0, 1, 2], "snr": [1.5, 0, 4.5]}
    assert len(session.notes) == 1 and session.notes[0].startswith("Left out cluster_depth.tsv")
