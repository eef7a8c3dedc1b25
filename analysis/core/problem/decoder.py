"""From the classifier and preprocessing fields to the engine's Decoder."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...decoding.block import Scale
from ...decoding.classifiers import CLASSIFIERS, CLOSED_FORM
from ...decoding.classifiers.diagonal import RIDGE, diagonal_lda, of_pseudo_trials
from ...decoding.classifiers.discriminant import BASE_SHRINKAGE, SHRINKAGE_SLOPE
from ...decoding.classifiers.estimators import fitted
from ...decoding.classifiers.reduction import on_best_units, on_components
from ...decoding.metrics import METRICS
from ...decoding.probing import LINEAR
from ...decoding.search import Candidates, tuned
from ...decoding.training import Classifier
from ...decoding.validation import Decoder
from ...errors import InputError
from ...features.matrix import Features
from ..fields.classifier import ClassifierFields, PreprocessingFields
from ..fields.decoding import DecodingRequest
from ..fields.windows import SlidingFields

# What nested selection chooses from, the smoothest first. Gamma is in units of 1 / features.
_CHOICES = {"shrinkage": (10, 1, 0.1, 0.01), "C": (0.01, 0.1, 1, 10, 100), "k": (40, 20, 10, 5, 3)}
_GAMMAS = (0.1, 1, 10)


def refits_each_permutation(request: DecodingRequest) -> bool:
    """Whether every permutation costs a fit of its own, and not a column of one matrix product."""
    own_fit = request.estimator is not None or request.classifier not in (*CLOSED_FORM, "knn")
    return own_fit or request.selects_settings or request.best_units is not None


def is_linear(fields: ClassifierFields) -> bool:
    """Whether the classifier's decision values are a linear function of the features."""
    return fields.estimator is None and fields.classifier in LINEAR


def adapts_ridge(fields: ClassifierFields) -> bool:
    """Whether the classifier has a ridge, and takes its size from the training features."""
    has_ridge = fields.estimator is None and "shrinkage" in CLASSIFIERS[fields.classifier].settings
    return has_ridge and fields.shrinkage is None and not fields.tune


def scales_by_pareto(request: DecodingRequest) -> bool:
    """Whether Pareto scaling stands in for z-scoring, which would inflate units that hardly fire.

    It is part of the adaptive ridge, and needs features of one kind.
    """
    is_mixed = request.reads_lfp or (isinstance(request, SlidingFields) and request.trial_number)
    return adapts_ridge(request) and request.scale == "zscore" and request.components is None and not is_mixed


def takes_diagonal_covariance(request: DecodingRequest) -> bool:
    """Whether the classifier drops the covariances of features that are independent by construction."""
    return request.classifier == "lda" and scales_by_pareto(request) and request.best_units is None


def describe_diagonal_lda() -> str:
    return (
        "The classes were decoded by linear discriminant analysis with a diagonal covariance, as each unit "
        f"was recorded alone. Each within-class variance was raised by {RIDGE} of the units' mean variance."
    )


def describe_adaptive_ridge(request: DecodingRequest) -> str:
    """The methods' sentence on the adaptive ridge; empty if it was not used."""
    if not adapts_ridge(request):
        return ""
    return (
        f"The ridge was {BASE_SHRINKAGE} + {SHRINKAGE_SLOPE} × features / training trials, times the mean "
        "variance of the scaled features; it used no labels."
    )


def make_decoder(request: DecodingRequest, features: Features, diagonal: bool = False) -> Decoder:
    """`diagonal` is for independent features, where `takes_diagonal_covariance` holds."""
    if diagonal:
        return Decoder(diagonal_lda, METRICS[request.metric_name], "none", of_pseudo_trials=of_pseudo_trials)
    metric, scale, spec = (
        METRICS[request.metric_name],
        _scale(request, features),
        CLASSIFIERS[request.classifier],
    )
    classifier: Classifier
    if request.selects_settings:
        classifier = partial(tuned, candidates=_candidates(request, features), metric=metric)
    elif request.estimator is not None:
        classifier = partial(fitted, estimator=request.estimator, graded=request.metric == "roc_auc")
        classifier = _reduced(request, classifier, features)
    else:
        settings = {name: getattr(request, name) for name in spec.settings}
        classifier = _reduced(request, partial(spec.function, **settings), features)
    by_trials = request.classifier in ("lda", "ridge")
    return Decoder(classifier, metric, scale, refits_each_permutation(request), by_trials)


def svm_candidates(
    request: DecodingRequest, C_values: Sequence[float], gammas: Sequence[float], features: Features
) -> Candidates:
    """A support-vector machine for every pair of C and gamma."""
    candidates = Candidates.of_svm(C_values, gammas, request.kernel)
    if request.components is None and request.best_units is None:
        return candidates
    return Candidates(
        [_reduced(request, each, features) for each in candidates.classifiers], candidates.settings
    )


def _scale(request: DecodingRequest, features: Features) -> Scale:
    if request.classifier == "poisson" and request.estimator is None:
        if request.components is not None or not features.are_counts:
            raise InputError(
                "classifier: poisson needs spike counts, and these features are not. Choose another."
            )
        return "none"
    if scales_by_pareto(request):
        return "pareto"
    if request.scale != "baseline":
        return request.scale
    if features.baseline is None:
        raise InputError("scale: only spike counts can be divided by a baseline. Choose zscore.")
    return features.baseline.divisor


def _reduced(fields: PreprocessingFields, classifier: Classifier, features: Features) -> Classifier:
    """The classifier after unit selection and then PCA, where those are asked for."""
    if fields.components is not None:
        classifier = partial(on_components, classifier=classifier, components=fields.components)
    if fields.best_units is not None and features.units.max() >= 0:
        classifier = partial(
            on_best_units, classifier=classifier, count=fields.best_units, units=features.units
        )
    return classifier


def _candidates(request: DecodingRequest, features: Features) -> Candidates:
    """The settings that nested selection chooses from."""
    spec = CLASSIFIERS[request.classifier]
    if "kernel" not in spec.settings:
        settings = [{spec.settings[0]: value} for value in _CHOICES[spec.settings[0]]]
        classifiers = [_reduced(request, partial(spec.function, **each), features) for each in settings]
        return Candidates(classifiers, settings)
    kept_share = min(1, (request.best_units or np.inf) / len(np.unique(features.units)))
    width = min(kept_share * len(features.units), request.components or np.inf)
    gammas = [1.0] if request.kernel == "linear" else [gamma / width for gamma in _GAMMAS]
    return svm_candidates(request, _CHOICES["C"], gammas, features)
