import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from spikelens.analysis.decoding import metrics
from spikelens.analysis.decoding.folds import make_folds
from spikelens.analysis.errors import InputError
from spikelens.analysis.stats.nulls import make_nulls
from spikelens.analysis.stats.permutation import permutation_p, stopping_point
from spikelens.analysis.stats.rearranging import new_shifts

seeds = st.integers(0, 999)


def random_codes(seed, trials=96, classes=3):
    return np.random.default_rng(seed).permutation(np.arange(trials) % classes)


def null_labels(codes, **options):
    """[null, permutation, trial]"""
    nulls = make_nulls(codes, 40, **options)
    return codes[np.concatenate(list(nulls.batches(25)))].reshape(len(nulls.draws), 40, -1)


@given(st.integers(40, 300), seeds)
def test_contiguous_folds_follow_the_formula(trials, seed):
    folds = make_folds(random_codes(seed, trials), "abc")
    np.testing.assert_array_equal(folds.index[0], np.arange(trials) * 10 // trials)


@given(st.sampled_from(["contiguous", "stratified", "random"]), seeds)
def test_groups_stay_whole_and_every_class_trains(scheme, seed):
    codes, groups = random_codes(seed), np.sort(np.random.default_rng(seed).integers(30, size=96))
    for index in make_folds(codes, "abc", 5, scheme, groups=groups, repeats=3, seed=seed).index:
        assert (pd.Series(index).groupby(groups).nunique() == 1).all()
        assert all(set(codes[index != fold]) == {0, 1, 2} for fold in set(index))


def test_a_class_in_one_stretch_makes_folds_stratified_and_fewer():
    codes = np.r_[[2] * 4, np.arange(96) % 2]
    folds = make_folds(codes, "abc")
    assert (folds.scheme, folds.count, sorted(folds.index[0, :4])) == ("stratified", 4, [0, 1, 2, 3])
    assert all("c" in note for note in folds.notes) and len(folds.notes) == 2


def test_impossible_folds_name_the_class():
    with pytest.raises(InputError, match="'rare' has 1 trial"):
        make_folds(np.r_[1, [0] * 20], ["usual", "rare"])
    with pytest.raises(InputError, match="early, late has the same 'half'"):
        make_folds(np.arange(20) // 10, ["early", "late"], pd.Series(np.arange(20) // 10, name="half"))


@given(seeds)
def test_local_shuffles_stay_in_their_stretch_and_shifts_are_shifts(seed):
    codes = random_codes(seed)
    local, shifted = null_labels(codes, seed=seed)
    assert (np.sort(local.reshape(40, 12, 8)) == np.sort(codes.reshape(12, 8))).all()
    assert len({tuple(row) for row in local}) == 40
    assert {tuple(row) for row in shifted} <= {tuple(np.roll(codes, shift)) for shift in range(1, 96)}


def test_blocks_and_groups_move_whole():
    blocks = null_labels(np.arange(160) // 10 % 2)[0].reshape(40, 2, 8, 10)
    assert (blocks == blocks[..., :1]).all() and (blocks.sum(axis=(2, 3)) == 40).all()
    grouped = null_labels(np.repeat(random_codes(0), 3), groups=np.arange(288) // 3).reshape(-1, 3)
    assert (grouped == grouped[:, :1]).all()


def test_labels_stay_in_their_stratum():
    codes, strata = random_codes(0), random_codes(1, classes=2)
    for ordered in (True, False):
        within = null_labels(codes, strata=strata, ordered=ordered)[..., strata == 0]
        assert (np.sort(within) == np.sort(codes[strata == 0])).all()


@pytest.mark.parametrize(("trials", "classes"), [(100, 2), (101, 2), (100, 3), (99, 3)])
def test_cyclic_orders_have_no_shift(trials, classes):
    assert list(make_nulls(np.arange(trials) % classes, 19).draws) == ["local shuffle"]


@given(st.integers(2, 8), st.integers(1, 4), seeds)
def test_cyclic_orders_with_aborted_trials_have_no_shift(classes, aborted, seed):
    lost = np.random.default_rng(seed).choice(240, aborted, replace=False)
    assert list(make_nulls(np.delete(np.arange(240) % classes, lost), 19).draws) == ["local shuffle"]


@given(st.integers(2, 4), st.integers(60, 300), seeds)
def test_a_cyclic_order_is_shuffled_within_its_folds(classes, trials, seed):
    codes, folds = np.arange(trials) % classes, np.arange(trials) * 10 // trials
    sources = next(make_nulls(codes, 40, seed, folds=folds).batches(40))
    assert (folds[sources] == folds).all()
    assert np.abs(sources - np.arange(trials)).max() < 8
    assert (codes[sources] != codes).mean() > 0.3


@pytest.mark.parametrize(
    ("codes", "folds"), [(random_codes(0), np.arange(96) // 10), (np.arange(96) % 2, np.arange(96) % 5)]
)
def test_folds_do_not_bind_a_random_order_nor_when_they_interleave(codes, folds):
    np.testing.assert_array_equal(null_labels(codes, folds=folds), null_labels(codes))


@given(st.sampled_from([2, 3, 22, 100]), seeds)
def test_random_orders_keep_every_shift(classes, seed):
    assert len(new_shifts(random_codes(seed, 300, classes))) == 299


@given(seeds)
def test_the_seed_only_orders_the_shifts(seed):
    codes = random_codes(0)
    first, other = (np.unique(null_labels(codes, seed=each)[1], axis=0) for each in (1000, seed))
    np.testing.assert_array_equal(first, other)


@pytest.mark.parametrize(
    ("blocks", "count"),
    [("AB", "two"), ("ABAB", "four"), ("ABCD", "four"), ("ABABAB", "six"), ("ABCABC", "six")],
)
def test_too_few_blocks_give_no_p(blocks, count):
    nulls = make_nulls(np.repeat(pd.factorize(np.array(list(blocks)))[0], 30), 199)
    obstacle = nulls.evidence(0.005).obstacle
    assert "told from time" in nulls.notes[0] and obstacle.startswith(
        f"{count} blocks cannot be told from drift"
    )
    assert ("ordered = false" in obstacle) == ("ordered = false" in nulls.notes[0]) == (blocks in "ABCD")
    assert np.isnan(nulls.p_values(np.ones(1), np.empty(0))).all()


def test_other_designs_that_cannot_pass_say_why():
    def obstacle(codes, **options):
        return make_nulls(codes, 199, **options).evidence(0.005).obstacle

    sorted_rows, codes = np.arange(40) // 5, random_codes(0)
    assert "ordered = false" in obstacle(sorted_rows) and not obstacle(sorted_rows, ordered=False)
    assert obstacle(np.arange(6) % 2).startswith("six trials")
    assert obstacle(np.arange(60) // 10 % 2, groups=np.arange(60) // 10).startswith("six blocks")
    assert "varies too little" in obstacle(codes, strata=codes)


@given(st.lists(st.integers(0, 2), min_size=3, max_size=10), seeds)
def test_a_perfect_effect_passes_wherever_blocks_are_testable(blocks, seed):
    """A perfect decoder scores 1 for the real labels under any names, and less for all others."""
    codes = np.repeat(pd.factorize(np.array(blocks))[0], 10)
    nulls = make_nulls(codes, 199, seed)
    if not nulls.obstacle:
        perfect = [(pd.factorize(codes[row])[0] == codes).all() for row in next(nulls.batches(398))]
        assert nulls.p_values(np.ones(1), np.array(perfect, float)) <= 0.05


def test_stopping_early_keeps_p_valid_and_never_changes_a_verdict():
    draws = np.random.default_rng(0).random((4000, 200))
    stops = [stopping_point(row[0], row[None, 1:], 199) or 199 for row in draws]
    early = np.array(
        [permutation_p(row[0], row[1 : 1 + stop]) for row, stop in zip(draws, stops, strict=True)]
    )
    full = np.array([permutation_p(row[0], row[1:]) for row in draws])
    np.testing.assert_array_equal(early[full <= 0.1], full[full <= 0.1])
    assert early[full > 0.1].min() > 0.1 and np.mean(stops) < 75
    assert all((early <= level).mean() <= level + 0.02 for level in (0.2, 0.5, 0.8))


@given(st.integers(1, 90))
def test_the_batch_size_changes_nothing(size):
    nulls = make_nulls(random_codes(0), 30)
    np.testing.assert_array_equal(np.concatenate(list(nulls.batches(size))), next(nulls.batches(60)))


@given(st.integers(19, 250), seeds)
def test_p_is_the_larger_and_the_threshold_agrees_with_it(permutations, seed):
    rng = np.random.default_rng(seed)
    nulls, maxima = make_nulls(random_codes(0), permutations), rng.integers(40, size=(2, permutations)) / 40
    scores = np.arange(42) / 40
    p = nulls.p_values(scores, maxima.ravel())
    np.testing.assert_allclose(p, (1 + (maxima[..., None] >= scores).sum(1).max(0)) / (1 + permutations))
    np.testing.assert_array_equal(p <= 0.05, scores > nulls.threshold(maxima.ravel()))


@given(seeds, st.integers(2, 5))
def test_metrics_equal_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    true = np.r_[np.arange(classes), rng.integers(classes, size=50)]
    predicted, weights = (
        np.where(rng.random(len(true)) < 0.4, true, rng.permutation(true)),
        rng.random(len(true)),
    )
    confusion = reference.confusion_matrix(true, predicted)
    pairs = [
        (metrics.balanced_accuracy(confusion), reference.balanced_accuracy_score(true, predicted)),
        (metrics.accuracy(confusion), reference.accuracy_score(true, predicted)),
        (metrics.information(confusion), reference.mutual_info_score(true, predicted) / np.log(2)),
        (
            metrics.roc_area(predicted, true == 1, weights),
            reference.roc_auc_score(true == 1, predicted, sample_weight=weights),
        ),
        (metrics.r_squared(weights, true), reference.r2_score(true, weights)),
        (metrics.correlation(weights, true), np.corrcoef(weights, true)[0, 1]),
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True), atol=1e-12)


def test_peirce_is_hit_rate_minus_false_alarm_rate():
    assert metrics.peirce(np.array([[90, 10], [6, 14]])) == pytest.approx(0.7 - 0.1)


@given(seeds)
def test_eight_blocks_can_be_significant_whatever_the_seed(seed):
    """Two of their 70 arrangements are the real one, up to renaming."""
    codes = np.arange(80) // 10 % 2
    shuffled = codes[next(make_nulls(codes, 199, seed).batches(199))]
    uses = np.unique(shuffled, axis=0, return_counts=True)[1]
    assert len(uses) == 70 and np.ptp(uses) == 1
    assert 4 <= (np.ptp(shuffled ^ codes, axis=1) == 0).sum() <= 5
