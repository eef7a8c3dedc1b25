import gc
import weakref
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic import planted_session

import spikelens
from spikelens.analysis.data import study as studies
from spikelens.analysis.data.study import Source, Study
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import Runner
from spikelens.analysis.stats.finding import UNFINISHED

WINDOW = {"start_ms": 100, "stop_ms": 300}


def side(context, day=1, subject="a", seed=0, **options):
    name = f"{subject}{day}-{context}"
    return planted_session(
        seed=seed, name=name, subject=subject, date=f"day{day}", context=context, **options
    )


def write_folder(session, folder, toml):
    folder.mkdir(exist_ok=True)
    session.trials.to_csv(folder / "trials.csv", index=False)
    units = np.repeat(session.units["unit"], np.diff(session.activity.offsets))
    spikes = pd.DataFrame({"unit": units, "time": session.activity.ticks / 1e9})
    spikes.to_csv(folder / "spikes.csv", index=False)
    (folder / "session.toml").write_text(toml)


def contexts(sessions, **fields):
    study = sessions if isinstance(sessions, Study) else Study.of("study", sessions)
    return spikelens.run({"analysis": "contexts", "data": study, **WINDOW, **fields}, cache=False)


def test_a_planted_gain_is_found_and_the_tests_match_scipy():
    days = [(subject, day) for subject in "abc" for day in (1, 2)]
    sessions = [
        side(context, day, subject, seed=2 * seed + (context == "passive"), effect_hz=effect_hz)
        for seed, (subject, day) in enumerate(days)
        for context, effect_hz in (("behaving", 9), ("passive", 3))
    ]
    result = contexts(sessions[::-1])
    table, tests = result.table, result.tables["tests"].set_index("over")
    assert list(table.columns[:4]) == ["subject", "date", "passive", "behaving"]
    assert len(table) == 6 and (table["behaving"] > table["passive"]).all()
    assert tests.loc["pairs", "p_t"] == pytest.approx(stats.ttest_rel(table.behaving, table.passive).pvalue)
    assert tests.loc["pairs", "p_wilcoxon"] == pytest.approx(2 / 2**6)
    assert tests.loc["pairs", "r"] == pytest.approx(np.corrcoef(table.behaving, table.passive)[0, 1])
    means = table.groupby("subject")[["passive", "behaving"]].mean()
    assert tests.loc["subjects", "p_t"] == pytest.approx(
        stats.ttest_rel(means.behaving, means.passive).pvalue
    )


def test_every_pair_is_shown_before_the_test_and_claims_nothing():
    sessions = [
        side(context, day, seed=2 * day + (context == "passive"), effect_hz=effect_hz)
        for day in range(4)
        for context, effect_hz in (("behaving", 12), ("passive", 1))
    ]
    request, shown = parse_request({"analysis": "contexts", "data": Study.of("s", sessions), **WINDOW}), []
    result = Runner(use_cache=False, on_partial=shown.append).run(request)
    pd.testing.assert_frame_equal(shown[-1].table, result.table)
    assert shown[-1].finding == UNFINISHED and result.finding.verdict == "supported"


def test_four_times_the_trials_give_no_advantage():
    sessions = [
        side(context, day, seed=10 * day + trials, trials=trials, units=40, effect_hz=2.5)
        for day in range(16)
        for context, trials in (("behaving", 240), ("passive", 60))
    ]
    result = contexts(sessions, shrinkage=0.1)
    test = result.tables["tests"].iloc[0]
    assert abs(test["difference"]) < 0.035 and test["p_t"] > 0.05
    assert (result.tables["sides"].groupby("pair")["train_per_class"].nunique() == 1).all()
    unmatched = spikelens.run(
        {"analysis": "survey", "data": Study.of("study", sessions), "shrinkage": 0.1, **WINDOW}, cache=False
    )
    means = unmatched.table.groupby("group")["score"].mean()
    assert means["behaving"] - means["passive"] > 0.06


def test_a_unit_or_class_that_one_side_lacks_is_used_by_neither():
    passive, behaving = side("passive", units=6, classes=2), side("behaving", units=9, classes=3)
    result = contexts([passive, behaving])
    assert result.tables["sides"]["units"].tolist() == [6, 6]
    assert result.tables["sides"]["trials"].tolist() == [120, 80]
    assert "units that only one side has: 6, 7, 8" in " ".join(result.notes)
    assert "classes that only one side has: s2" in " ".join(result.notes)


def test_blocks_of_one_session_are_a_pair_and_the_context_is_never_the_label():
    session = planted_session(trials=160)
    trials, passive = session.trials.copy(), np.arange(160) // 40 % 2 == 0
    trials.loc[passive, "stimulus"] = np.random.default_rng(0).permutation(trials["stimulus"][passive])
    trials.insert(0, "context", np.where(passive, "Passive", "behaving"))
    result = contexts([replace(session, trials=trials)])
    assert result.request.label == "stimulus" and result.tables["sides"]["trials"].tolist() == [80, 80]
    assert result.table["behaving"].item() > 0.95 and result.table["passive"].item() < 0.7


def test_each_session_that_cannot_be_paired_gets_a_sentence_and_the_rest_run():
    def unreadable():
        raise spikelens.InputError("trials.csv has no onset column.")

    unlabelled = side("passive", 4)
    unlabelled = replace(unlabelled, trials=unlabelled.trials.drop(columns="stimulus"))
    sessions = [side("passive"), side("behaving"), side("behaving", 2), planted_session(name="plain")]
    sessions += [unlabelled, side("behaving", 4), planted_session(name="undated", context="passive")]
    sources = (
        Source("study/broken", unreadable, partial(str, "broken")),
        *Study.of("study", sessions).sources,
    )
    result = contexts(Study("study", sources))
    notes = " ".join(result.notes)
    assert result.table["date"].tolist() == ["day1"]
    assert "broken: trials.csv has no onset column" in notes
    assert "a2-behaving: no passive session for this subject and day" in notes
    assert "plain: its context is neither" in notes and "undated: it has no subject or date" in notes
    assert "a4-passive: label: there is no column 'stimulus'" in notes
    assert "a4-behaving: no passive session for this subject and day can be used" in notes


def test_a_session_of_one_class_takes_no_other_session_s_partner():
    first, second, third = (replace(side("behaving", seed=index), name=f"b{index}") for index in (1, 2, 3))
    first = replace(first, trials=first.trials.assign(stimulus="s0"))
    result = contexts([side("passive"), first, second, third])
    notes = " ".join(result.notes)
    assert result.table["pair"].tolist() == ["a1-passive / b2"]
    assert "Left out b1: label: every chosen trial has stimulus 's0'" in notes
    assert "Left out b3: no passive session for this subject and day is left" in notes


def test_sessions_of_one_day_pair_by_task():
    sessions = [
        replace(side(context, task=task), name=f"{task}-{context}")
        for context, tasks in (("passive", "xy"), ("behaving", "yx"))
        for task in tasks
    ]
    assert contexts(sessions).table["pair"].tolist() == ["x-passive / x-behaving", "y-passive / y-behaving"]


def test_a_task_key_that_only_describes_the_context_keeps_no_pair_apart():
    table = contexts([side("passive", task="listening"), side("behaving", task="go/no-go")]).table
    assert table[["pair", "group"]].to_numpy().tolist() == [["a1-passive / a1-behaving", "all"]]
    other_day = [side(context, 2, task="x") for context in ("passive", "behaving")]
    result = contexts([side("passive", task="x"), side("behaving", task="y"), *other_day])
    assert result.table["date"].tolist() == ["day2"]


def test_with_no_pair_the_error_says_what_is_needed(recordings):
    with pytest.raises(spikelens.InputError, match="no passive session for this subject and day"):
        contexts([side("behaving")])
    with pytest.raises(spikelens.InputError, match="neither passive nor behaving"):
        spikelens.run({"analysis": "contexts", "data": recordings / "auditory-tones"})


@pytest.mark.parametrize(
    "dates",
    [
        ("2020-01-02", "2020-01-02"),
        ("2020-01-02T09:00:00", "2020-01-02 14:30:00+02:00"),
        ('"2020-01-02 09:00"', "2020-01-02"),
    ],
)
def test_a_study_of_folders_needs_only_the_contract_fields(tmp_path, dates):
    for context, effect_hz, date in zip(("passive", "behaving"), (0, 30), dates, strict=True):
        toml = f'subject = 7\ndate = {date}\ncontext = "{context}"'
        write_folder(planted_session(effect_hz=effect_hz, units=4), tmp_path / context, toml)
    table = spikelens.run({"analysis": "contexts", "data": tmp_path, "bin_ms": 100}).table
    assert table[["subject", "date"]].to_numpy().tolist() == [["7", "2020-01-02"]]
    assert table["behaving"].item() > 0.85 > 0.65 > table["passive"].item()


def test_context_and_group_columns_may_have_other_names(tmp_path):
    session = planted_session(trials=126, units=2)
    trials = session.trials.assign(block=np.repeat(["Passive", "behaving"], 63), run=np.arange(126) // 7)
    write_folder(replace(session, trials=trials), tmp_path, '[columns]\ncontext = "block"\ngroup = "run"')
    request = {"data": tmp_path, "label": "stimulus", **WINDOW}
    assert spikelens.run({"analysis": "contexts", **request}).tables["sides"]["trials"].tolist() == [63, 63]
    tested = spikelens.run({"analysis": "decode", "permutations": 0, **request}).tables["predictions"]
    assert (tested.groupby(tested["row"] // 7)["fold"].nunique() == 1).all()


def test_one_side_s_saved_view_holds_for_both():
    view = {"where": {"stimulus": ["s0", "s1"]}, "bin_ms": 20}
    sessions = [side("passive", classes=3, effect_hz=4), side("behaving", classes=3, effect_hz=4, view=view)]
    table = contexts(sessions).table
    assert table["passive"].item() == table["behaving"].item()


def test_a_rare_class_that_starves_the_training_is_noted():
    sessions = [side("passive"), side("behaving")]
    for session in sessions:
        session.trials.loc[[5, 50, 100], "stimulus"] = "catch"
    assert "leaves 2 training examples of every class" in " ".join(contexts(sessions, folds=3).notes)


def test_sessions_are_not_held_in_memory(monkeypatch):
    alive, most = weakref.WeakSet(), []

    def read(context, day):
        gc.collect(1)
        most.append(len(alive))
        alive.add(session := side(context, day, trials=40, units=2))
        return session

    monkeypatch.setattr(studies, "_load", lambda source: source.read())
    sources = tuple(
        Source(f"s/{day}{context}", partial(read, context, day), partial(str, f"{day}{context}"), meta)
        for day in range(12)
        for context in ("passive", "behaving")
        for meta in [{"subject": "a", "date": day, "context": context}]
    )
    assert len(contexts(Study("s", sources)).table) == 12
    assert max(most) <= 6


def test_compare_gives_each_arm_the_score_of_its_own_decoding():
    sessions = [planted_session(seed=seed, name=f"s{seed}", effect_hz=5) for seed in range(3)]
    fields = {"vary": "bin_ms", "values": [20, 200], **WINDOW}
    table = spikelens.run({"analysis": "compare", "data": Study.of("study", sessions), **fields}).table
    for bin_ms in (20, 200):
        alone = [
            spikelens.run({"analysis": "decode", "data": s, "bin_ms": bin_ms, **WINDOW}) for s in sessions
        ]
        assert table[str(bin_ms)].tolist() == [result.table["score"].item() for result in alone]


def test_true_and_perceived_class_are_scored_on_the_same_trials():
    session = planted_session(trials=160)
    trials, idle = session.trials.assign(level=np.arange(160) % 3), np.arange(160) < 80
    trials.loc[idle, "stimulus"] = np.random.default_rng(0).permutation(trials["stimulus"][idle])
    request = {
        "data": replace(session, trials=trials.assign(response=trials["stimulus"].mask(idle))),
        **WINDOW,
    }
    compared = spikelens.run({"analysis": "compare", **request})
    assert compared.table["stimulus"].item() == compared.table["response"].item() > 0.95
    assert "Left out 80 trials with a value in only one of stimulus and response." in compared.notes
    points = spikelens.run({"analysis": "breakdown", "column": "level", **request}).tables["points"]
    assert points.groupby("reader")["trials"].sum().tolist() == [80, 80, 80]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"vary": "data", "values": ["a", "b"]}, "no field 'data'"),
        ({"vary": "colour"}, "no field of decode, session key"),
        ({"vary": "classifier", "values": ["lda"]}, "exactly two"),
        ({"vary": "k", "values": [1, 3]}, "Set classifier to one of: knn"),
        ({"vary": "classifier", "values": ["lda", "magic"]}, "classifier cannot be 'magic'"),
        ({"sessions": {"subject": ["nobody"]}}, "no value 'nobody'"),
        ({"by": ["colour"]}, "no session has the key 'colour'"),
    ],
)
def test_an_impossible_comparison_names_its_cause(fields, message):
    with pytest.raises(spikelens.InputError, match=message):
        spikelens.run({"analysis": "compare", "data": side("passive"), **fields})


def test_listed_units_and_classes_that_one_side_lacks_cost_no_pair():
    passive = side("passive", units=4, classes=3)
    behaving = side("behaving", seed=1, units=3, classes=2)
    *shared, own = passive.units["unit"].tolist()
    result = contexts([passive, behaving], units=[*shared[1:], own, "ghost"], classes=["s0", "s1", "s2"])
    expected = contexts([passive, behaving], units=shared[1:], classes=["s0", "s1"])
    pd.testing.assert_frame_equal(result.table, expected.table)
    notes = " ".join(result.notes)
    assert f"only one side has: {own}." in notes and "Neither side has the units ghost." in notes


def test_a_comparison_of_fields_and_a_breakdown_keep_blocks_apart():
    session = planted_session(trials=160)
    trials = session.trials.assign(context=np.repeat(["passive", "behaving"], 80), level=np.arange(160) % 3)
    fields = {"data": replace(session, trials=trials), "label": "stimulus", **WINDOW}
    compared = spikelens.run({"analysis": "compare", **fields}, cache=False)
    assert sorted(compared.table["group"]) == ["behaving", "passive"]
    assert compared.tables["sides"]["trials"].tolist() == [80] * 4
    assert compared.tables["confusions"].groupby(["pair", "arm"])["trials"].sum().tolist() == [80] * 4
    points = spikelens.run({"analysis": "breakdown", "column": "level", **fields}, cache=False).tables[
        "points"
    ]
    assert points.groupby("group")["trials"].sum().to_dict() == {"behaving": 80, "passive": 80}
