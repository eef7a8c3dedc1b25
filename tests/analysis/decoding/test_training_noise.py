import numpy as np
import pytest

from spikelens.analysis.decoding.classifiers.discriminant import lda
from spikelens.analysis.decoding.metrics import METRICS
from spikelens.analysis.decoding.plan import Plan, Split
from spikelens.analysis.decoding.training_noise import discounted
from spikelens.analysis.decoding.validation import Decoder

TRAINED, TESTED, UNITS, SESSIONS = 60, 240, 12, 400
CHANCE_SPREAD = 0.5 / np.sqrt(TESTED)


def transfers(trained_code, tested_code):
    """The scores of many sessions, which stand as windows, as found and as discounted."""
    codes, rows = np.arange(TRAINED + TESTED) % 2, np.arange(TRAINED + TESTED)
    directions = np.where((rows < TRAINED)[:, None], trained_code, tested_code)
    noise = np.random.default_rng(0).normal(size=(SESSIONS, len(rows), UNITS))
    features = (noise + (codes[:, None] - 0.5) * directions).astype(np.float32)
    plan = Plan(codes[None], 2, [Split(rows[:TRAINED], rows[TRAINED:])])

    def score(plan):
        return Decoder(lda, METRICS["balanced_accuracy"]).tally(features, plan).scores()

    scores = score(plan)[:, 0]
    return scores, discounted(scores, 0.5, [(plan, score)], seed=0)


def share_passing(scores):
    return np.mean(scores > 0.5 + 1.645 * CHANCE_SPREAD)


@pytest.mark.parametrize("d_prime", [2, 4])
def test_two_strong_unrelated_codes_pass_as_often_as_noise(d_prime):
    found, allowed_for = transfers(*d_prime * np.eye(2, UNITS))
    assert share_passing(found) > 0.12 and 0.02 < share_passing(allowed_for) < 0.08


def test_a_shared_code_keeps_its_power():
    found, allowed_for = transfers(*np.ones((2, 1)) * 1.2 * np.eye(1, UNITS))
    assert (allowed_for <= found).all() and share_passing(allowed_for) > 0.95 * share_passing(found) > 0.9
