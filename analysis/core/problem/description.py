"""A decoding, as sentences for a paper's methods."""

from collections.abc import Mapping
from typing import Any

from ...decoding.classifiers import CLASSIFIERS
from ...decoding.search import INNER_FOLDS
from ...features.filters import in_words
from ...features.spectra import band_range
from ...stats.nulls import STRETCH
from ...text import as_text, counted, listing
from ..fields.classifier import ClassifierFields
from ..fields.decoding import DecodingRequest
from ..fields.signals import SignalFields
from ..fields.training import TrainingFields
from ..fields.windows import BinFields, SlidingFields
from ..trials import describe_trials
from .decoder import describe_adaptive_ridge, scales_by_pareto


def describe_decoding(
    request: DecodingRequest, facts: Mapping[str, Any], classifier: str | None = None
) -> str:
    """Trials, features, classifier, cross-validation and test. `classifier` replaces the usual sentence."""
    sentences = [describe_trials(request, facts), *_lfp_sentences(request, facts)]
    sentences.append(classifier or describe_classifier(request))
    if facts.get("pseudo_population"):
        sentences.append(
            f"Units of {facts['sessions']} sessions formed a pseudo-population, after each session's "
            "trials had been split into folds."
        )
    sentences += _training_sentences(request)
    if "metric_title" in facts and "folds" in facts:
        sentences.append(f"{facts['metric_title']} was pooled over {facts['folds']}.")
    if facts.get("nulls"):
        sentences += _null_sentences(facts)
    if isinstance(request, SlidingFields):
        sentences += _sliding_sentences(request, request.reads_spikes, bool(facts.get("nulls")))
    elif isinstance(request, BinFields) and request.reads_spikes:
        sentences += _bin_sentences(request, facts.get("varied", ()))
    return " ".join(sentences)


def describe_classifier(request: DecodingRequest) -> str:
    steps = []
    uses_raw_counts = request.classifier == "poisson" and request.estimator is None
    if scales_by_pareto(request):
        steps.append("division of each feature by the square root of its standard deviation")
    elif request.scale != "none" and not uses_raw_counts:
        steps.append("z-scoring" if request.scale == "zscore" else "division by the baseline")
    if request.best_units:
        steps.append(f"selection of the {request.best_units} most selective units")
    if request.components:
        steps.append(f"reduction to {request.components} principal components")
    after = f", after {' and '.join(steps)} fitted on the training trials" if steps else ""
    subject = "The value was" if request.regresses else "The classes were"
    method = _with_settings(request) if request.estimator is None else request.estimator
    return f"{subject} decoded by {method}{after}. {describe_adaptive_ridge(request)}".strip()


def _with_settings(fields: ClassifierFields) -> str:
    """As in "logistic regression (C 1)"."""
    spec = CLASSIFIERS[fields.classifier]
    values = {name: getattr(fields, name) for name in spec.settings}
    if "gamma" in values:
        values["gamma"] = fields.gamma or "1 / features"
        if fields.kernel == "linear":
            del values["gamma"]
    settings = [f"{name} {as_text(value)}" for name, value in values.items() if value is not None]
    if fields.selects_settings:
        chosen = listing(name for name in values if name != "kernel")
        settings = [f"{fields.kernel} kernel"] if "kernel" in values else []
        settings.append(f"{chosen} chosen by {INNER_FOLDS}-fold cross-validation inside each training set")
    return f"{spec.title} ({'; '.join(settings)})" if settings else spec.title


def _lfp_sentences(fields: SignalFields, facts: Mapping[str, Any]) -> list[str]:
    if not fields.reads_lfp:
        return []
    channels = counted(facts["channels"], "LFP channel") if "channels" in facts else "each LFP channel"
    averaged = "" if fields.features == "fourier" else ", averaged in frequency bands"
    kept = f" ({listing(map(band_range, fields.bands), 13)} only)" if fields.bands else ""
    spikes = "spike counts and " if fields.reads_spikes else ""
    coefficients = f"the real and imaginary Fourier coefficients of {channels}"
    return [f"The features were {spikes}{coefficients}{averaged}{kept}."]


def _training_sentences(fields: TrainingFields) -> list[str]:
    sentences = []
    if fields.shuffle_noise:
        sentences.append("Noise correlations were removed by shuffling each unit within class and fold.")
    if fields.subsamples:
        within = f" within each value of {fields.balance_over}" if fields.balance_over else ""
        most = f", at most {fields.train_per_class} a class" if fields.train_per_class else ""
        sentences.append(f"Training sets were subsampled to equal classes{within}{most}.")
    for verb, conditions in (("Training", fields.train_where), ("Testing", fields.test_where)):
        if conditions:
            sentences.append(f"{verb} used only trials with {in_words(conditions)}.")
    if fields.score_label:
        sentences.append(f"Predictions were scored against {fields.score_label}.")
    return sentences


def _null_sentences(facts: Mapping[str, Any]) -> list[str]:
    nulls, sentences = facts["nulls"], []
    if facts.get("pseudo_population"):
        sentences.append("For a null, each session's own labels were rearranged before pooling.")
    larger = ", and the larger p is reported" if " and " in nulls else ""
    sentences.append(f"The whole cross-validation was rerun for {nulls} of the labels{larger}.")
    for shuffle, items in (("local shuffle", "trials or groups"), ("block shuffle", "blocks")):
        if shuffle in nulls:
            sentences.append(f"A {shuffle} mixed the labels within stretches of {STRETCH} {items}.")
    return sentences


def _sliding_sentences(fields: SlidingFields, reads_spikes: bool, is_tested: bool) -> list[str]:
    sentences = [f"Windows were {fields.window_ms:g} ms long and {fields.step_ms:g} ms apart."]
    if reads_spikes:
        sentences.append("Each unit's spike count in a window was one feature.")
    if fields.smoothing_kernel:
        sentences.append(f"Spikes were first smoothed with {fields.smoothing_kernel}.")
    extra = [counted(fields.history, "preceding window")] if fields.history else []
    if fields.trial_number:
        extra.append("the trial's number")
    if extra:
        sentences.append(f"The features included {' and '.join(extra)}.")
    if is_tested:
        sentences.append("p was corrected over windows by each permutation's highest score.")
    return sentences


def _bin_sentences(fields: BinFields, varied: list[str]) -> list[str]:
    if "features" in varied:
        return []
    if "bin_ms" in varied:
        stretch = "in each bin"
    else:
        stretch = f"in each bin of {fields.bin_ms:g} ms" if fields.bin_ms else "over the range"
    return [f"Each unit's spike count {stretch} was one feature."]
