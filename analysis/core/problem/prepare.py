"""Putting a decoding Problem together, for a session or for a study's pseudo-population."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...decoding.design import Design
from ...errors import InputError
from ...features.behaviour import first_reactions_ms, movement_note
from ...features.matrix import Features
from ...features.selection import Selection
from ...stats.nulls import Nulls
from ...text import joined
from ..context import Context
from ..fields.decoding import DecodingRequest
from .conditions import tested_conditions, with_matched_means
from .decoder import make_decoder
from .design import design_nulls, session_design
from .memory import claim_for_fits, claim_for_fourier
from .pooling import pool_sessions
from .problem import Problem
from .reading import counted_windows, read_features
from .trials import decoded_trials

Reader = Callable[[Selection], Features]


def prepare(request: DecodingRequest, context: Context, read: Reader | None = None) -> Problem:
    """Make the decoding Problem of a session, or of a study's pseudo-population.

    Parameters
    ----------
    request : DecodingRequest
        A resolved Request.
    context : Context
        Gives the session or study.
    read : callable, optional
        Takes the features from one session's selected trials; by default, as the Request's fields say.

    Returns
    -------
    Problem
        The features, folds, nulls and decoder. Nothing has been fitted yet.
    """
    read_unscaled = read or partial(read_features, request)
    transfers: list[bool] = []

    def read_session(selection: Selection) -> Features:
        features, tested = read_unscaled(selection), tested_conditions(request, selection)
        transfers.append(bool(tested))
        if request.match_means:
            features = with_matched_means(features, selection.codes, tested)
        return with_baseline(request, features, selection)

    if len(context.study.sources) > 1:
        problem = assemble(request, *pool_sessions(request, context.study, read_session))
    else:
        claim_for_fourier(request, context.session)
        problem = prepare_session(request, decoded_trials(request, context.session), read_session)
    if request.reads_spikes and not (problem.features.values[:, 0].any() or problem.features.values.any()):
        problem.notes.append("None of these units fires in this range, so there is nothing to decode from.")
    return replace(problem, facts={**problem.facts, "is_transfer": any(transfers)})


def prepare_session(request: DecodingRequest, selection: Selection, read: Reader) -> Problem:
    """The Problem of some trials of one session, with the features that `read` takes from them."""
    design, features = session_design(request, selection), read(selection)
    if request.shuffle_noise:
        design = replace(design, shuffled_units=features.units)
    reactions_ms = first_reactions_ms(selection.session, request.align, selection.rows)
    facts = {**selection.facts(), "folds": design.folds.describe(), "first_reactions_ms": reactions_ms}
    notes = [*selection.notes, *design.folds.notes, *movement_note(reactions_ms, request.range_ms[1])]
    nulls = design_nulls(request, selection, design)
    return assemble(request, features, design, nulls, facts, notes, selection)


def assemble(
    request: DecodingRequest,
    features: Features,
    design: Design,
    nulls: Nulls,
    facts: dict[str, Any],
    notes: list[str],
    selection: Selection | None = None,
) -> Problem:
    """Add the decoder to the other parts of a Problem, and refuse one that cannot be cross-validated."""
    plans = design.plans()
    fewest = min(plan.fewest_training for plan in plans)
    if not fewest:
        cause = (
            f"balance_over: too few values of {joined(request.balance_over)} occur with every class"
            if request.balance_over
            else "folds: a training set is empty or lacks a class"
        )
        raise InputError(f"{cause}. Keep more trials or fewer classes, or change the folds.")
    # Single precision is too coarse for a nearly singular covariance, or a signal on a large offset.
    uses_variances = request.classifier in ("lda", "ridge", "gaussian")
    is_barely_shrunk = request.shrinkage is not None and request.shrinkage < 0.005
    is_double = uses_variances and (is_barely_shrunk or not features.are_counts)
    value_bytes = 8 if is_double else features.values.itemsize
    claim_for_fits(features.values.shape, value_bytes, "Use longer bins or steps, or fewer units or channels")
    if is_double:
        features = replace(features, values=features.values.astype(np.float64, copy=False))
    if request.classifier == "correlation" and len(features.units) == 1:
        notes.append("One feature has no correlation, so the score is chance. Choose another classifier.")
    decoder = make_decoder(request, features, facts.get("diagonal_covariance", False))
    facts = {
        **facts,
        "features": len(features.units),
        "train_per_class": fewest,
        "metric_title": decoder.metric.title,
        "chance": decoder.metric.chance(len(facts["classes"])),
        "nulls": nulls.describe(),
        "obstacle": nulls.evidence(np.nan).obstacle,
    }
    notes = [*notes, *features.notes, *nulls.notes]
    problem = Problem(features, design, plans, nulls, decoder, facts, notes, selection)
    if len(np.unique(problem.truth[problem.fold >= 0])) < 2:
        raise InputError("test_where: the tested trials are all of one class. Keep more of them.")
    return problem


def with_baseline(request: DecodingRequest, features: Features, selection: Selection) -> Features:
    """The features with each unit's baseline on the selected trials, if they are to be divided by it."""
    if request.scale != "baseline" or features.units.max() < 0:
        return features
    return features.with_baseline(selection, request.range_ms, counted_windows(request).length_s[0])
