from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conformance.worlds import World, stimulus_effect

import spikelens
from spikelens import InputError, Study
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.simulate import demo_parameters
from spikelens.analysis.methods.atlas import session as session_atlas
from spikelens.analysis.methods.atlas.atlas import Atlas
from spikelens.analysis.methods.atlas.ranking import row_difference
from spikelens.analysis.methods.atlas.unit_sets import deal
from spikelens.analysis.runtime.run import Runner

WINDOWS = {"start_ms": 0, "stop_ms": 400, "window_ms": 200, "step_ms": 100}
SMALL = World(sessions=4, subjects=2, trials=60, units=30).with_effects(stimulus_effect(1.0, area="A"))


def sessions_of(world=SMALL):
    return [source.load() for source in world.make(0).sources]


def atlas(data, cache=False, **fields):
    data = Study.of("study", data) if isinstance(data, list) else data
    usual = {"analysis": "atlas", "labels": ["stimulus"], **WINDOWS, "permutations": 19}
    return spikelens.run({**usual, "data": data, **fields}, cache=cache)


def own_scores(data, **fields):
    usual = {"analysis": "timecourse", "label": "stimulus", **WINDOWS, "permutations": 0}
    return spikelens.run({**usual, "data": data, **fields}, cache=False).table["score"].to_numpy()


def scores_of(table, **values):
    return table.loc[(table[list(values)] == list(values.values())).all(axis=1), "score"].to_numpy()


@pytest.fixture(scope="module")
def demo():
    return spikelens.run({"analysis": "atlas", "data": "demo-flow"})


def test_the_planted_areas_onsets_and_order_are_recovered(demo):
    planted = {
        (label, area): code["onset_ms"]
        for area, own in demo_parameters("flow")["areas"].items()
        for label, code in own.get("carries", {}).items()
    }
    found = demo.tables["rows"].query("p <= 0.05").set_index(["label", "group"])
    assert set(found.index) == set(planted)
    for row, onset_ms in planted.items():
        own = found.loc[row]
        assert onset_ms < own["onset_ms"] <= onset_ms + 50
        assert own["onset_low_ms"] <= own["onset_ms"] <= own["onset_high_ms"] <= onset_ms + 70
        assert own["subjects_seen"] == own["subjects"]
    for label in ("stimulus", "choice"):
        expected = sorted((row for row in planted if row[0] == label), key=planted.get)
        assert found.loc[expected, "onset_ms"].diff().min() > 0
    assert demo.findings["label: reward"].text.startswith("Reward is decodable in 1 of 7 areas: OFC from")
    assert demo.findings["best"].text.startswith("The best area for stimulus is V1")


def test_two_rows_are_compared_within_the_sessions_that_hold_both(demo):
    finding, table = row_difference(demo, ("stimulus", "V2"), ("stimulus", "V1"))
    assert finding.verdict == "supported"
    assert finding.text.startswith("V1 scores above V2") and finding.text.endswith("within 6 sessions")
    assert table.set_index("stop_ms").loc[100, "high"] < 0
    assert row_difference(demo, ("stimulus", "CA1"), ("stimulus", "OFC"))[0].verdict == "no_evidence"
    with pytest.raises(InputError, match="no row"):
        row_difference(demo, ("stimulus", "V1"), ("stimulus", "V9"))


def test_each_real_session_scores_as_its_own_time_course(recordings):
    study, windows = recordings / "neuropixels-brain-wide", {"window_ms": 100, "step_ms": 100}
    result = atlas(study, labels=None, unit_count=0, permutations=0, **windows)
    assert result.request.labels == ("contrast_left", "contrast_right", "feedback")
    sessions = result.tables["sessions"].groupby("session")
    assert len(sessions) == 18
    for name, own in sessions:
        for (label, area), scores in list(own.groupby(["label", "group"])["score"])[::4]:
            assert (scores == own_scores(study / name, label=label, units={"area": [area]}, **windows)).all()


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"classifier": "poisson", "metric": "accuracy"},
        {"shrinkage": 0.1, "fold_scheme": "stratified", "seed": 3},
        {"balance": "subsample", "scale": "baseline", "permutations": 2},
        {"history": 1, "trial_number": True, "permutations": 2},
    ],
    ids=str,
)
def test_a_group_scores_the_mean_of_its_sets_time_courses(fields):
    session = sessions_of()[0]
    result = atlas(session, unit_count=4, **fields)
    sets = [own_scores(session, units=units.tolist(), **fields) for units in deal(np.arange(10), 4)]
    assert scores_of(result.table, group="A") == pytest.approx(np.mean(sets, axis=0), abs=1e-12)
    assert result.table["p"].notna().all() and result.table[["low", "high"]].isna().all(axis=None)


def test_a_unit_lost_in_one_area_costs_the_others_no_trials():
    session = sessions_of()[0]
    late = Intervals(*seconds_to_ticks(np.array([[115.0], [999.0]])))
    session = session.without(dict.fromkeys(range(20, 30), late))
    result = atlas(session, unit_count=0)
    for area in "AC":
        assert (scores_of(result.table, group=area) == own_scores(session, units={"area": [area]})).all()
    assert result.tables["sessions"].groupby("group")["trials"].max().to_dict() == {"A": 60, "B": 60, "C": 55}


def test_a_row_is_the_mean_over_subjects_and_says_how_many_there_are():
    result = atlas(sessions_of()[:3])
    own = result.tables["sessions"].query("group == 'A'")
    expected = own.groupby(["stop_ms", "subject"])["score"].mean().groupby("stop_ms").mean()
    row = result.table.query("group == 'A'")
    assert row["score"].to_numpy() == pytest.approx(expected.to_numpy())
    assert ((row["low"] <= row["score"]) & (row["score"] <= row["high"])).all()
    assert row[["sessions", "subjects"]].drop_duplicates().to_numpy().tolist() == [[3, 2]]
    assert "2 animals, 3 sessions, 90 units and 180 trials" in result.methods()


def test_a_new_day_computes_alone_and_changes_no_other_session(monkeypatch):
    decoded, decode = [], session_atlas.decode_session

    def noting(request, context):
        decoded.append(context.session.name)
        return decode(request, context)

    sessions = sessions_of()
    atlas(sessions[1:], cache=True, seed=16)
    monkeypatch.setattr(session_atlas, "decode_session", noting)
    grown = atlas(sessions, cache=True, seed=16)
    atlas(sessions, cache=True, seed=16, split_by="subject")
    assert decoded == [sessions[0].name]
    assert grown.table.equals(atlas(sessions, seed=16).table)


def test_sessions_with_the_same_trials_get_different_permutations():
    first = sessions_of()[0]
    request = atlas(first).request.recast(session_atlas.SessionAtlas)
    one, other = (
        spikelens.run(request.replace(data=each)).arrays for each in (first, replace(first, name="copy"))
    )
    assert (one["scores"] == other["scores"]).all()
    assert (one["nulls"] == other["nulls"]).mean() < 0.3


def test_sessions_with_one_name_stay_apart():
    result = atlas([replace(session, name="day") for session in sessions_of()])
    assert result.facts["sessions"] == result.tables["sessions"]["session"].nunique() == 4


def test_it_fills_in_and_claims_nothing_until_it_is_done():
    partial = []
    request = Atlas(data=SMALL.make(1), labels=["stimulus", "response"], permutations=19, **WINDOWS)
    Runner(use_cache=False, on_partial=partial.append).run(request)
    assert [len(each.tables["rows"]) for each in partial[:3]] == [3, 6, 6]
    pd.testing.assert_frame_equal(partial[1].tables["sessions"], partial[2].tables["sessions"])
    assert all(each.table["p"].isna().all() and each.finding.verdict == "untestable" for each in partial)


def test_unsuitable_sessions_are_named_and_the_rest_go_on():
    sessions = sessions_of()
    sessions[0] = replace(sessions[0], trials=sessions[0].trials[["onset"]])
    sessions[1] = replace(sessions[1], trials=sessions[1].trials.assign(stimulus=np.arange(60) // 15 % 2))
    result = atlas(sessions, labels=None, permutations=39)
    assert result.request.labels == ("stimulus", "level", "response", "correct", "reaction_ms")
    assert result.tables["rows"].groupby("label")["sessions"].max()[["stimulus", "level"]].tolist() == [2, 3]
    assert any(note.startswith(f"Left out {sessions[0].name}:") for note in result.notes)
    assert any(f"{sessions[1].name} at stimulus: four blocks" in note for note in result.notes)
    alone = atlas(sessions[1])
    assert alone.finding.verdict == "untestable" and alone.table["score"].notna().all()


def test_small_groups_are_left_out_and_a_single_group_uses_all_its_units():
    session = sessions_of()[0]
    lopsided = replace(session, units=session.units.assign(area=["A"] * 25 + ["B"] * 4 + [None]))
    result = atlas(lopsided)
    assert result.tables["rows"][["group", "units"]].to_numpy().tolist() == [["A", 25]]
    assert "Left out 1 area with fewer than 10 units: B." in result.notes
    assert "Left out 1 unit with no value in area." in result.notes
    ungrouped = atlas(replace(session, units=session.units[["unit"]]), labels=["stimulus", "level"])
    assert ungrouped.tables["rows"][["label", "chance"]].to_numpy().tolist() == [
        ["stimulus", 0.5],
        ["level", 0.125],
    ]
    assert (scores_of(ungrouped.table, label="stimulus") == own_scores(session)).all()


def test_a_larger_area_does_not_lead_and_unequal_areas_are_not_ranked():
    study = (
        replace(SMALL, sessions=6, subjects=3, units=60, unequal=True)
        .with_effects(stimulus_effect(0.4))
        .make(0)
    )
    matched, whole = (atlas(study, unit_count=count, permutations=39) for count in (None, 0))
    assert np.ptp(matched.tables["rows"]["peak"]) < 0.06 and matched.findings["best"].verdict == "no_evidence"
    assert whole.findings["best"].verdict == "untestable"


@pytest.mark.parametrize(
    ("areas", "cause"),
    [
        (["AB", "B", "B"], "A has"),
        (["A", "B", "B"], "A has"),
        (["AB"], "A and B have"),
        (["AB", "A", "B"], "A and B share"),
    ],
    ids=str,
)
def test_a_comparison_with_too_few_sessions_names_the_areas_that_lack_them(areas, cause):
    sessions = [
        replace(
            each, units=each.units.assign(area=each.units["area"].where(each.units["area"].isin([*kept])))
        )
        for each, kept in zip(sessions_of(), areas, strict=False)
    ]
    result = atlas(sessions, by="area", permutations=39)
    for finding in (result.findings["best"], row_difference(result, ("stimulus", "A"), ("stimulus", "B"))[0]):
        assert finding.verdict == "untestable" and f"; {cause} only one session" in finding.text


def test_blocks_are_kept_apart_with_equally_many_trials():
    world = replace(SMALL, subjects=4, trials=120, contexts=True, unequal=True)
    sessions = sessions_of(world.with_effects(stimulus_effect(0.8, context="behaving")))
    result = atlas(sessions, by="none", split_by="context")
    assert result.tables["sessions"].groupby("session")["trials"].nunique().max() == 1
    finding, _ = row_difference(result, ("stimulus", "passive"), ("stimulus", "behaving"))
    assert finding.text.startswith("Behaving scores above passive")
    whole = atlas(sessions[:2], by="none", split_by="context", match_blocks=False)
    passive = scores_of(whole.tables["sessions"], session=sessions[0].name, group="passive")
    assert (passive == own_scores(sessions[0], where={"context": ["passive"]})).all()
    assert row_difference(whole, ("stimulus", "passive"), ("stimulus", "behaving"))[0].verdict == "untestable"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"labels": ["stimulus", "stimulsu"]}, "labels: there is no column 'stimulsu'. Did you mean"),
        ({"by": "layer"}, "by: there is no column 'layer'"),
        ({"unit_count": 11}, "no area has 11 units"),
        ({"by": "none", "unit_count": 31}, "there are not 31 units"),
        ({"split_by": "mood"}, "neither a session key nor a trials column"),
        ({"split_by": "reaction_ms"}, "blocks need 1 to 12"),
        ({"permutations": 100_000, "step_ms": 0.1}, "Use longer steps or fewer permutations"),
    ],
    ids=str,
)
def test_bad_input_is_refused_with_its_mend(fields, message):
    with pytest.raises(InputError, match=message):
        atlas(sessions_of(), **fields)
