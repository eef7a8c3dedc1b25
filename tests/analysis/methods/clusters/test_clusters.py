from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.data.activity import BinnedCounts, SpikeTrains
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.study import Study
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.methods.clusters.hierarchy import Tree, trace_distances
from spikelens.analysis.methods.clusters.profiles import Profiles
from spikelens.analysis.methods.clusters.van_rossum import Coincidences
from spikelens.dashboard.components.page import Click
from spikelens.dashboard.figures.clusters import clusters as figures
from spikelens.dashboard.pages.clusters import ASSOCIATION, CLUSTERS, select_cluster, select_or_open

EDGES_MS = [-400, 0, 300, 600, 900, 1200]
TYPES = np.arange(12) % 3


def typed_session(extra=(), gain=4):
    """Twelve units that each respond in one of three epochs, then units with the `extra` rates."""
    rates = np.linspace(10, 20, 12)[:, None] * (1 + gain * np.eye(5)[TYPES + 1])
    rates = np.vstack([rates, *extra])
    return session_from_rates(np.tile(rates, (80, 1, 1)), EDGES_MS, {})


def run(data, **fields):
    return spikelens.run({"analysis": "clusters", "data": data, **fields}, cache=False)


@given(
    st.integers(0, 999),
    st.sampled_from(["cosine", "correlation", "euclidean"]),
    st.sampled_from(["single", "complete", "average"]),
    st.integers(1, 14),
)
def test_the_tree_and_its_cuts_match_scipy(seed, distance, linkage, clusters):
    traces = np.random.default_rng(seed).random((15, 9))
    reference = pdist(traces, distance) / (3 if distance == "euclidean" else 1)
    distances = trace_distances(traces, distance)
    assert squareform(distances, checks=False) == pytest.approx(reference)
    tree = Tree.grow(distances, linkage, traces.argmax(axis=1))
    labels = tree.label(tree.branches_after(tree.merges_for(clusters, 1), 1))
    expected = hierarchy.fcluster(hierarchy.linkage(reference, linkage), clusters, "maxclust")
    assert adjusted_rand_score(labels, expected) == 1
    assert (np.diff(labels[np.argsort(tree.positions)]) >= 0).all()


def test_van_rossum_is_the_integral_of_the_squared_difference():
    session, tau_ms, weights = planted_session(trials=4, units=3), 20, np.array([1, 0.5, 2])
    times = np.arange(0, 700, 0.02)

    def filtered(unit, onset):
        spikes = session.activity.train(unit) / 1e6 - 1000 * onset
        lags = times - spikes[(spikes >= 0) & (spikes < 400), None]
        return weights[unit] * (np.exp(-lags.clip(min=0) / tau_ms) * (lags >= 0)).sum(axis=0)

    trials = [[filtered(unit, onset) for unit in range(3)] for onset in session.trials["onset"]]
    squares = [pdist(trial, "sqeuclidean") * 0.02 / tau_ms for trial in trials]
    pairs = Coincidences.measure(select(session), (0, 400), tau_ms, np.arange(4) % 2)
    distances = squareform(pairs.distances(np.array([3, 1]), weights), checks=False)
    assert distances**2 == pytest.approx(np.average(squares, axis=0, weights=[3, 1, 3, 1]), rel=2e-3)


def test_van_rossum_of_binned_counts_is_close_to_that_of_their_spikes():
    session, bins = planted_session(trials=10, units=4), Windows.bins(0, 400, 2)
    chosen = select(session)
    counts = BinnedCounts(chosen.counts(bins).astype(int), bins.as_edges()[0], chosen.anchors)
    exact, binned = (
        Coincidences.measure(each, (0, 400), 50, np.zeros(10, int)).distances(np.ones(1), np.ones(4))
        for each in (chosen, select(replace(session, activity=counts)))
    )
    assert binned == pytest.approx(exact, rel=0.02, abs=0.01)


@pytest.mark.parametrize("distance", ["cosine", "correlation", "euclidean", "van_rossum"])
@pytest.mark.parametrize("linkage", ["ward", "single", "complete", "average"])
def test_planted_types_are_recovered(distance, linkage):
    result = run(typed_session(), clusters=3, distance=distance, linkage=linkage, resamples=5)
    assert result.table["cluster"].tolist() == (TYPES + 1).tolist()
    assert result.tables["clusters"]["stability"].min() > 0.9
    assert result.finding.text.startswith("Units have at least three response shapes")


def test_the_six_types_of_the_demo_are_recovered():
    session = open_data("demo-prefrontal").sources[0].load()
    result = run("demo-prefrontal")
    assert (len(session.trials), result.facts["trials"], result.facts["units"]) == (871, 615, 58)
    assert result.request.span_ms == 6000
    assert adjusted_rand_score(result.table["cluster"], session.units["true_type"]) == 1


def test_clusters_of_pure_noise_are_unstable():
    result = run(typed_session(gain=0), clusters=3, distance="correlation", responsive_only=False)
    assert result.tables["clusters"]["stability"].max() < 0.75
    assert result.finding.verdict == "no_evidence"


def test_noise_is_set_aside_and_the_pages_still_draw():
    session = typed_session(gain=0)
    for page in (CLUSTERS, ASSOCIATION):
        result = spikelens.run({"analysis": page.name, "data": session})
        first, *others = (card.draw(result) for card in page.cards)
        assert first.heading.verdict == "untestable" and others == [None] * len(others)
        assert first.links[0][1].fields == {"responsive_only": False} and "Too few" in result.methods()
    assert set(run(session).table["status"]) == {"unresponsive"}


def test_the_test_of_a_repeating_profile_matches_flipping_every_sign():
    parts = np.random.default_rng(0).normal(size=(200, 12, 6)) + np.linspace(-0.6, 0.6, 6)
    signs = np.array(list(product([1, -1], repeat=12)))
    squares = (np.einsum("sg,ugt->ust", signs, parts) ** 2).sum(axis=2)
    exact = (squares >= squares[:, :1] - 1e-9).mean(axis=1)
    p = Profiles(parts, np.full((200, 12), 1 / 12)).repeat_p()
    assert p[exact < 0.1] == pytest.approx(exact[exact < 0.1], abs=0.015)


@pytest.mark.parametrize("fields", [{}, {"preset": "thesis"}], ids=str)
def test_one_response_shape_is_not_two_clusters(fields):
    gains = np.linspace(0.5, 8, 40)[:, None] * np.eye(5)[1]
    rates = np.tile([3.0, 30], 20)[:, None] * (1 + gains)
    result = run(session_from_rates(np.tile(rates, (80, 1, 1)), EDGES_MS, {}), clusters=2, **fields)
    assert result.finding.verdict == result.findings["stability"].verdict == "no_evidence"
    assert not result.tables["clusters"]["stable"].any()


def test_a_rise_and_its_mirror_image_are_two_shapes():
    rates = 20 * (1 + np.outer(np.resize([0.7, -0.7], 12), np.eye(5)[1]))
    result = run(session_from_rates(np.tile(rates, (80, 1, 1)), EDGES_MS, {}), clusters=4, resamples=0)
    assert result.finding.text.startswith("Units have at least two response shapes")


def test_the_default_is_wards_linkage_of_z_scores_and_the_preset_is_the_thesis():
    result = run(typed_session([np.full(5, 15)] * 6), clusters=5, resamples=0)
    assert result.table["status"].tolist() == ["member"] * 12 + ["unresponsive"] * 6
    assert result.arrays["activity"].std(axis=1) == pytest.approx(1, abs=1e-4)
    expected = hierarchy.fcluster(hierarchy.ward(result.arrays["activity"]), 5, "maxclust")
    assert adjusted_rand_score(result.table["cluster"][:12], expected) == 1
    assert "Ward" in result.methods() and "set aside 6 units" in result.methods()
    thesis = run(typed_session(), preset="thesis", resamples=0).request
    assert (thesis.normalisation, thesis.distance, thesis.linkage) == ("baseline", "cosine", "average")


@pytest.mark.parametrize("distance", ["cosine", "correlation", "euclidean", "van_rossum"])
def test_a_silent_unit_is_listed_and_changes_nothing(distance):
    result = run(typed_session([np.zeros(5)]), clusters=3, distance=distance)
    assert result.table["cluster"][:12].tolist() == (TYPES + 1).tolist()
    assert result.table["status"].tolist() == ["member"] * 12 + ["silent"]
    assert sum(table.isna().to_numpy().sum() for table in result.tables.values()) == 1  # its cluster


def test_outliers_take_no_cluster_of_their_own():
    session = typed_session([[0, 0, 0, 0, 90]])
    assert run(session, preset="thesis", clusters=3, stop_ms=1200).tables["clusters"]["units"].min() == 1
    result = run(session, preset="thesis", clusters=3, stop_ms=1200, smallest=2)
    assert result.tables["clusters"]["units"].tolist() == [4, 4, 4]
    assert result.table["status"].iloc[-1] == "outlier"
    assert pd.isna(result.table["cluster"].iloc[-1]) and result.table["nearest"].iloc[-1] > 0


def test_a_cut_at_the_drawn_height_gives_the_same_clusters():
    by_count = run(typed_session(), clusters=5)
    by_height = run(typed_session(), cut=by_count.facts["cut"])
    assert by_height.table["cluster"].tolist() == by_count.table["cluster"].tolist()


def test_a_unit_recorded_for_half_of_the_session_keeps_its_type_and_rate():
    session = typed_session()
    half = seconds_to_ticks(session.trials["onset"][40] - 0.5)
    trains = [session.activity.train(unit) for unit in range(12)]
    trains[0] = trains[0][trains[0] < half]
    session = replace(
        session,
        activity=SpikeTrains.from_seconds([train / 1e9 for train in trains]),
        observed_by_unit={0: Intervals(np.array([0]), np.array([half]))},
    )
    for distance in ("euclidean", "van_rossum"):
        table = run(session, clusters=3, distance=distance).table
        assert table["cluster"].tolist() == (TYPES + 1).tolist()
        assert table["rate_hz"][0] == pytest.approx(20, rel=0.1)


def test_clicks_choose_branches_and_lead_to_decoding():
    session = typed_session()
    result = run(session, clusters=3)
    fork = select_or_open(result, Click(custom=int(result.arrays["branches"][0]), meta="fork"))
    assert fork in [select_cluster(result, Click(meta=cluster)) for cluster in (1, 2, 3)]
    (_, decode), (_, keep), *_ = figures.dendrogram(run(session, clusters=3, **fork.fields)).links
    assert decode.page == "timecourse"
    assert len(decode.fields["units"]) == 4 and len(set(TYPES[decode.fields["units"]])) == 1
    by_hand = run(session, **keep.fields).table
    assert by_hand["unit"][by_hand["status"] == "member"].tolist() == decode.fields["units"]


def test_one_unit_cannot_be_clustered():
    with pytest.raises(spikelens.InputError, match="two units"):
        run(typed_session(), units=[0])


@pytest.mark.parametrize(
    "name", ["premotor-decision", "prefrontal-two-step/jacob-08", "neuropixels-contrast/cori-2016-12-17"]
)
def test_real_recordings(recordings, name):
    result = run(recordings / name, clusters=4, resamples=2)
    pd.testing.assert_series_equal(result.table["unit"], open_data(recordings / name).load().units["unit"])
    members = result.table.query("status == 'member'")
    assert set(members["cluster"]) == {1, 2, 3, 4}
    assert members["cluster"].value_counts(normalize=True).max() < 0.6
    assert np.isfinite(result.arrays["activity"]).all()
    assert len(figures.dendrogram(result).plot.traces) < 20


def test_held_out_trials_show_planted_types_but_not_noise():
    planted = run(typed_session(), preset="thesis", clusters=3, held_out=True, resamples=0)
    assert planted.tables["traces"].groupby("cluster")["mean"].max().min() > 4
    noise = session_from_rates(np.full((40, 90, 1), 10.0), [-200, 1200], {})
    same, other = (
        run(noise, responsive_only=False, held_out=each, resamples=0).tables["traces"]
        for each in (False, True)
    )
    assert other["mean"].std() < 0.8 * same["mean"].std()


@pytest.mark.parametrize("held_out", [False, True])
def test_the_figure_the_list_and_the_table_are_one_grouping(recordings, held_out):
    result = run(recordings / "neuropixels-contrast/cori-2016-12-18", held_out=held_out, resamples=0)
    table, panel = result.table.set_index("unit"), figures.dendrogram(result)
    drawn = table.loc[[int(name.split()[1]) for name in panel.plot.names["y2"]]]
    notes = [note for note in panel.plot.layout["annotations"] if note.get("x") == 0.958]
    assert len(notes) == 6
    for note in notes:  # each cluster's number stands at the middle of its rows
        assert np.flatnonzero(drawn["cluster"].fillna(0) == int(note["text"])).mean() == note["y"]
    assert drawn["cluster"].dropna().is_monotonic_increasing
    assert drawn["cluster"].sum() == table["cluster"].sum()
    assert figures.members(result).table["unit"].tolist() == panel.table["unit"].tolist() == list(drawn.index)
    second = replace(result, request=result.request.replace(**select_cluster(result, Click(meta=2)).fields))
    assert set(figures.members(second).table["unit"]) == set(table.query("cluster == 2").index)
    assert "in cluster 2: " in figures.members(second).title


@pytest.mark.parametrize("clusters", [5, 60, 150])
def test_a_large_population_gets_as_many_clusters_as_asked_for(clusters):
    noise = session_from_rates(np.full((6, 300, 1), 20.0), [-200, 400], {})
    assert run(noise, clusters=clusters, resamples=0).table["cluster"].nunique() == clusters


def test_units_of_separate_sessions_are_clustered_together():
    first = replace(typed_session(), name="a")
    study = Study.of("days", [first, replace(first, name="b", trials=first.trials[:15])])
    result = run(study, clusters=3, resamples=3)
    assert result.table["cluster"].tolist() == 2 * (TYPES + 1).tolist()
    assert result.table["unit"][12] == "b/0" and result.tables["clusters"]["stability"].min() > 0.9
    with pytest.raises(spikelens.InputError, match="same trials"):
        run(study, distance="van_rossum")


def test_notes_name_a_dominant_cluster_and_clusters_of_noise():
    assert not run(typed_session(), clusters=3, resamples=0).notes
    result = run(typed_session([np.full(5, 15)] * 60), preset="thesis", clusters=4, resamples=0)
    flat = result.table["cluster"].iloc[-1]
    assert "holds 60 of 72 units" in result.notes[0] and f"In cluster {flat}, " in result.notes[1]
