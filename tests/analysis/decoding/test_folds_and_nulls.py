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


@pytest.mark.parametrize("blocks", [[0, 1], [0, 1, 0, 1], [0, 1, 2, 3]])
def test_too_few_blocks_give_no_p(blocks):
    nulls = make_nulls(np.repeat(blocks, 30), 199)
    assert "told from time" in nulls.notes[0]
    assert np.isnan(nulls.p_values(np.ones(1), np.empty(0))).all()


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
    assert len(np.unique(shuffled[:70], axis=0)) == 70
    assert 4 <= (np.ptp(shuffled ^ codes, axis=1) == 0).sum() <= 6
