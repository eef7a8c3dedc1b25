from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spikelens.analysis.decoding.classifiers.discriminant import lda
from spikelens.analysis.decoding.metrics import METRICS
from spikelens.analysis.decoding.plan import Plan, splits_of
from spikelens.analysis.decoding.validation import Decoder
from spikelens.analysis.methods.atlas.permuted import Permuted, Whitened, is_plain, permuted_scores
from spikelens.analysis.methods.atlas.significance import StudyNull
from spikelens.analysis.methods.atlas.unit_sets import deal


@given(st.integers(2, 5), st.integers(1, 23), st.integers(1, 35), st.integers(2, 7), st.booleans())
def test_the_kernel_scores_permutations_as_the_engine_does(classes, units, permutations, folds, interleaved):
    rng, trials = np.random.default_rng([classes, units, permutations]), 103
    labels = rng.permuted(np.tile(np.arange(trials) % classes, (permutations, 1)), axis=1)
    fold = np.arange(trials) % folds if interleaved else np.arange(trials) * folds // trials
    plan = Plan(labels, classes, splits_of(fold))
    values = rng.gamma(2, 2, (3, trials, units)).astype(np.float32)
    values[1] += 3 * (labels[0] == 1)[:, None]
    values[2] = 0  # no spike in this window
    decoder = Decoder(lda, METRICS["balanced_accuracy"], "pareto", by_trials=True)
    assert is_plain(plan)
    scores = permuted_scores(Whitened.of(decoder.trainings(values, plan), None), Permuted.of(plan))
    differences = np.abs(scores - decoder.tally(values, plan).scores())
    # Rounding may tip a trial that lies on a boundary.
    assert (differences > 1e-5).sum() <= 1 and differences.max() < 0.011
    assert scores[2] == pytest.approx(1 / classes, abs=1e-5)


@pytest.mark.parametrize(("classes", "units"), [(3, 1), (12, 4), (12, 10), (12, 11), (22, 10)])
@pytest.mark.parametrize("shrinkage", [None, 1e-3])
def test_it_does_so_with_more_classes_than_units(classes, units, shrinkage):
    rng, trials = np.random.default_rng([classes, units]), 15 * classes + 4
    labels = rng.permuted(np.tile(np.arange(trials) % classes, (20, 1)), axis=1)
    plan = Plan(labels, classes, splits_of(np.arange(trials) % 5))
    values = rng.gamma(2, 2, (3, trials, units)).astype(np.float32)
    values[1] += rng.normal(0, 20, (classes, units))[labels[0]]
    values[2] = 0
    decoder = Decoder(partial(lda, shrinkage=shrinkage), METRICS["balanced_accuracy"], "pareto")
    scores = permuted_scores(Whitened.of(decoder.trainings(values, plan), shrinkage), Permuted.of(plan))
    assert scores == pytest.approx(decoder.tally(values, plan).scores(), abs=1e-5)
    assert scores[1, 0] > 2 / classes and scores[2] == pytest.approx(1 / classes, abs=1e-5)


@given(st.integers(1, 200), st.integers(1, 30))
def test_sets_are_disjoint_equal_and_as_many_as_fit(units, size):
    sets = deal(np.arange(units), size)
    assert [len(each) for each in sets] == [size] * (units // size)
    assert len({unit for each in sets for unit in each}) == units // size * size


def test_the_study_test_equals_its_definition():
    rng, subjects = np.random.default_rng(0), ["a", "a", "a", "b"]
    values = rng.normal(size=(4, 2, 2, 5, 1 + 39))  # [session, row, null, window, 1 + permutation]
    values[:, :, 1, :, 0] = values[:, :, 0, :, 0]
    values[:3, 0, :, 2, 0] += 8
    null = StudyNull()
    for subject, of_session in zip(subjects, values, strict=True):
        for name, own in zip("AB", of_session, strict=True):
            null.add(subject, ("label", name, ""), own[0, :, 0], own[..., 1:])
    tested = null.finish()
    mean = (values[:3].mean(axis=0) + values[3]) / 2
    z = (mean - mean.mean(axis=-1, keepdims=True)) / mean.std(axis=-1, keepdims=True)
    reached = z[..., 1:].max(axis=(0, 2))[None, :, None, :] >= z[..., :1]
    expected = ((1 + reached.sum(axis=-1)) / 40).max(axis=1)
    assert np.array([each.p for each in tested.values()]) == pytest.approx(expected)
    passes = mean[:, 0, :, 0] > [each.threshold for each in tested.values()]
    assert passes.any() and (passes == (expected <= 0.05)).all()
    assert {name: seen.any() for name, seen in null.seen["label", "A", ""].items()} == {"a": True, "b": False}
