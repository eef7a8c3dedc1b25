"""Many random draws of training trials and of units, fitted as one batch."""

from collections import defaultdict

import numpy as np

from ..work import chunks, parallel_map
from .kernels import kernel
from .plan import Plan, Split
from .tally import Tally
from .validation import Decoder, Outcome

_BATCH_VALUES = 1_000_000


def cross_validate_draws(
    features: np.ndarray,
    plan: Plan,
    decoder: Decoder,
    columns: np.ndarray,
    per_class: int | None,
    seed: int,
) -> Outcome:
    """Cross-validate once for each draw of features and of training trials. All test trials are kept.

    A draw's training trials are put in order of class. Training sets of one size then have the same labels,
    so they can take the place of windows, and share one call of the classifier.

    Parameters
    ----------
    features : array [trial, feature]
    plan : Plan
        Of the real labels, with whole training sets.
    decoder : Decoder
        Its scaling must not depend on which trials the rows are.
    columns : int array [draw, feature]
        The features that each draw keeps, in rising order.
    per_class : int or None
        Each training set is cut to equal classes of at most this size; None leaves it whole.
    seed : int

    Returns
    -------
    Outcome
        With a draw in place of each window.
    """
    labels = plan.labels[0]
    at_once = max(1, _BATCH_VALUES // (len(features) * columns.shape[1]))  # training sets

    def tally_of(batch: slice) -> Tally:
        kept, rng = columns[batch], np.random.default_rng([seed, 7, batch.start])
        keeps_all = kept.shape[1] == features.shape[1]
        own = features if keeps_all else np.concatenate([features.take(each, axis=1) for each in kept])
        offsets = np.arange(len(kept))[:, None] * (0 if keeps_all else len(features))
        trains = [_drawn_rows(split.train, labels, len(kept), per_class, rng) for split in plan.splits]
        tally = Tally(plan, len(kept), decoder.metric)
        for splits in _alike([labels[train[0]] for train in trains], at_once // len(kept)):
            size, tests = trains[splits[0]].shape[1], [plan.splits[split].test for split in splits]
            rows = np.zeros((len(splits), len(kept), size + max(map(len, tests))), np.int64)
            for of_split, split, test in zip(rows, splits, tests, strict=True):
                of_split[:, :size], of_split[:, size : size + len(test)] = trains[split], test
            places = Split(np.arange(size), np.arange(size, rows.shape[2]))
            drawn = own.take((rows + offsets).reshape(-1, rows.shape[2]), axis=0)
            [fit] = decoder.trainings(drawn, Plan(labels[rows[0, :1]], plan.classes, [places]))
            by_split = np.split(decoder.classifier(fit, fit.held_out), len(splits))
            for split, test, decision_values in zip(splits, tests, by_split, strict=True):
                tally.add(split, decision_values[..., : len(test)])
        return tally

    batches = chunks(len(columns), at_once)
    tallies = list(parallel_map(tally_of, batches))
    return Outcome(
        np.concatenate([tally.scores()[:, 0] for tally in tallies]).astype(np.float64),
        np.concatenate([tally.confusion[:, 0] for tally in tallies]),
        np.concatenate([tally.predicted for tally in tallies]),
    )


def _alike(training_labels: list[np.ndarray], most: int) -> list[list[int]]:
    """The splits whose training labels are the same, in groups of at most `most`."""
    groups = defaultdict(list)
    for split, labels in enumerate(training_labels):
        groups[labels.tobytes()].append(split)
    return [group[part] for group in groups.values() for part in chunks(len(group), most)]


def _drawn_rows(
    train: np.ndarray, labels: np.ndarray, draws: int, per_class: int | None, rng: np.random.Generator
) -> np.ndarray:
    """int [draw, trial]: equally many random training trials of each class in turn."""
    if per_class is None:
        return np.broadcast_to(train, (draws, len(train)))
    sizes = np.bincount(labels[train])
    uniform = rng.random((draws, len(sizes), min(per_class, sizes.min())))
    rows = np.empty(uniform.shape, np.int64)
    _draw_from_classes(train[np.argsort(labels[train], kind="stable")], sizes, uniform, rows)
    return rows.reshape(draws, -1)


@kernel
def _draw_from_classes(
    by_class: np.ndarray, sizes: np.ndarray, uniform: np.ndarray, rows: np.ndarray
) -> None:
    """Fill `rows` [draw, class, trial] by the first steps of a Fisher–Yates shuffle of each class."""
    for draw in range(len(rows)):
        first = 0
        for code in range(len(sizes)):
            for step in range(rows.shape[2]):
                here = first + step
                other = here + int(uniform[draw, code, step] * (sizes[code] - step))
                by_class[here], by_class[other] = by_class[other], by_class[here]
                rows[draw, code, step] = by_class[here]
            first += sizes[code]
