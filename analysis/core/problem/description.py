"""A decoding, as sentences for a paper's methods."""

from collections.abc import Collection, Mapping
from typing import Any

from ...decoding.classifiers import CLASSIFIERS
from ...decoding.search import INNER_FOLDS
from ...features.filters import in_words
from ...features.spectra import band_range
from ...stats.nulls import STRETCH
from ...text import as_text, counted, joined, listing
from ...wording.columns import noun
from ...wording.literature import cite
from ...wording.options import written
from ..fields.classifier import ClassifierFields
from ..fields.decoding import DecodingRequest
from ..fields.signals import SignalFields
from ..fields.training import TrainingFields
from ..fields.windows import BinFields, SlidingFields
from ..trials import describe_trials
from .decoder import describe_adaptive_ridge, describe_diagonal_lda, scales_by_pareto


def describe_decoding(
    request: DecodingRequest, facts: Mapping[str, Any], classifier: str | None = None
) -> str:
    """Describe the trials, features, classifier, cross-validation and test of a decoding.

    Parameters
    ----------
    request : DecodingRequest
        A resolved Request.
    facts : dict
        The Result's. The fields that `facts["varied"]` names took several values, and are given none here.
    classifier : str, optional
        Replaces the usual sentence on the classifier.

    Returns
    -------
    str
    """
    varied = facts.get("varied", ())
    sentences = [describe_trials(request, facts), *_lfp_sentences(request, facts)]
    if isinstance(request, SlidingFields):
        sentences += _sliding_sentences(request, request.reads_spikes, varied)
    elif isinstance(request, BinFields) and request.reads_spikes:
        sentences += _bin_sentences(request, varied)
    if facts.get("pseudo_population"):
        sentences.append(
            f"Units of {facts['sessions']} sessions formed a pseudo-population {cite('Meyers, 2013')}, after "
            "each session's trials had been split into folds."
        )
    if facts.get("diagonal_covariance") and not varied:
        classifier = classifier or describe_diagonal_lda()
    sentences.append(classifier or describe_classifier(request, varied))
    sentences += _training_sentences(request, facts)
    if "metric_title" in facts and "folds" in facts:
        score = "Each score" if "metric" in varied else facts["metric_title"]
        draws = f", and averaged over {request.repeats} draws" if (request.repeats or 1) > 1 else ""
        sentences.append(f"{score} was taken from the held-out predictions of {facts['folds']}{draws}.")
    if facts.get("nulls"):
        sentences += _null_sentences(facts, isinstance(request, SlidingFields))
    elif request.permutations and facts.get("obstacle"):
        sentences.append(f"The score was not tested: {facts['obstacle'].partition(';')[0]}.")
    return " ".join(filter(None, sentences))


def describe_classifier(request: DecodingRequest, varied: Collection[str] = ()) -> str:
    """The classifier and what is fitted before it. Fields that are `varied` are given no value."""
    if "classifier" in varied:
        return "Scaling and each classifier were fitted on the training trials alone."
    steps = []
    uses_raw_counts = request.classifier == "poisson" and request.estimator is None
    request = request.replace(shrinkage=1) if "shrinkage" in varied else request  # not the adaptive ridge
    if "scale" in varied:
        steps.append("scaling")
    elif scales_by_pareto(request):
        steps.append("division of each feature by the square root of its standard deviation")
    elif request.scale != "none" and not uses_raw_counts:
        steps.append("z-scoring" if request.scale == "zscore" else "division by the baseline")
    if request.best_units or "best_units" in varied:
        count = "" if "best_units" in varied else f" {request.best_units}"
        steps.append(f"selection of the{count} most selective units")
    if request.components or "components" in varied:
        count = "" if "components" in varied else f" {request.components}"
        steps.append(f"reduction to{count} principal components")
    after = f", after {' and '.join(steps)}, fitted on the training trials" if steps else ""
    subject = "The value was" if request.regresses else "The classes were"
    method = _with_settings(request, varied) if request.estimator is None else request.estimator
    return f"{subject} decoded by {method}{after}. {describe_adaptive_ridge(request)}".strip()


def _with_settings(fields: ClassifierFields, varied: Collection[str]) -> str:
    """As in "logistic regression (C 1)"."""
    spec = CLASSIFIERS[fields.classifier]
    values = {name: getattr(fields, name) for name in spec.settings if name not in varied}
    kernel = [f"{written(values.pop('kernel'))} kernel"] if "kernel" in values else []
    if "gamma" in values:
        values["gamma"] = fields.gamma or "1 / features"
        if fields.kernel == "linear":
            del values["gamma"]
    settings = [f"{name} {as_text(value)}" for name, value in values.items() if value is not None]
    if fields.selects_settings:
        settings = [
            f"{joined(values)} chosen by {INNER_FOLDS}-fold cross-validation inside each training set"
        ]
    return f"{spec.title} ({'; '.join(kernel + settings)})" if kernel or settings else spec.title


def _lfp_sentences(fields: SignalFields, facts: Mapping[str, Any]) -> list[str]:
    if not fields.reads_lfp:
        return []
    channels = counted(facts["channels"], "LFP channel") if "channels" in facts else "each LFP channel"
    averaged = "" if fields.features == "fourier" else ", averaged in frequency bands"
    kept = f" ({listing(map(band_range, fields.bands), 13)} only)" if fields.bands else ""
    spikes = "spike counts and " if fields.reads_spikes else ""
    coefficients = f"the real and imaginary Fourier coefficients of {channels}"
    return [f"The features were {spikes}{coefficients}{averaged}{kept}."]


def _training_sentences(fields: TrainingFields, facts: Mapping[str, Any]) -> list[str]:
    sentences = []
    if fields.shuffle_noise:
        sentences.append("Noise correlations were removed by shuffling each unit within class and fold.")
    if fields.subsamples:
        within = (
            f" within each value of {joined(map(noun, fields.balance_over))}" if fields.balance_over else ""
        )
        is_capped = fields.train_per_class and "train_per_class" not in facts.get("varied", ())
        most = f", at most {fields.train_per_class} a class" if is_capped else ""
        sentences.append(f"Training sets were subsampled to equal classes{within}{most}.")
    if fields.balance_over:
        sentences.append("Test trials were weighted to the same balance, and permutations kept it.")
    for verb, conditions in (("Training", fields.train_where), ("Testing", fields.test_where)):
        if conditions:
            sentences.append(f"{verb} used only trials with {in_words(conditions)}.")
    if facts.get("is_transfer") and fields.match_means:
        sentences.append(
            "In each tested condition, every feature was shifted to the mean that the training trials had "
            "for the same proportions of classes."
        )
    if fields.score_label:
        sentences.append(f"Predictions were scored against {noun(fields.score_label)}.")
    return sentences


def _null_sentences(facts: Mapping[str, Any], has_windows: bool) -> list[str]:
    rerun = f"The whole cross-validation was rerun for {facts['nulls']} of the labels"
    pooled = ", each session's own being rearranged before pooling" if facts.get("pseudo_population") else ""
    sentences = [f"{rerun}{pooled}.", describe_nulls(facts["nulls"], "score" if has_windows else None)]
    if facts.get("stopped_early"):
        sentences.append(f"The test stopped there, as it could not pass {cite('Besag and Clifford, 1991')}.")
    return sentences


def describe_nulls(nulls: str, statistic: str | None) -> str:
    """How the nulls that `Nulls.describe` names gave p. With a `statistic`, it is corrected over windows."""
    sentences = [
        f"A {shuffle} mixed the labels within stretches of {STRETCH} {items}."
        for shuffle, items in (("local shuffle", "trials or groups"), ("block shuffle", "blocks"))
        if shuffle in nulls
    ]
    sentences.append(f"The real labels counted as one permutation {cite('Phipson and Smyth, 2010')}.")
    if statistic:
        sentences.append(
            f"The p values were corrected over windows by each permutation's highest {statistic} "
            f"{cite('Nichols and Holmes, 2002')}."
        )
    if " and " in nulls:
        sentences.append(f"The larger p of the two nulls is reported, against drift {cite('Harris, 2020')}.")
    return " ".join(sentences)


def _sliding_sentences(fields: SlidingFields, reads_spikes: bool, varied: Collection[str]) -> list[str]:
    sizes = {"window_ms": f"{fields.window_ms:g} ms long", "step_ms": f"{fields.step_ms:g} ms apart"}
    fixed = [text for name, text in sizes.items() if name not in varied]
    sentences = [f"Windows were {joined(fixed)}."] if fixed else []
    if reads_spikes:
        sentences.append("Each unit's spike count in a window was one feature.")
    if fields.smoothing_kernel and not {"smoothing", "smoothing_ms"} & set(varied):
        sentences.append(f"Spikes were first smoothed with {fields.smoothing_kernel}.")
    extra = [counted(fields.history, "preceding window")] if fields.history else []
    if fields.trial_number:
        extra.append("the trial's number")
    if extra:
        sentences.append(f"The features included {' and '.join(extra)}.")
    return sentences


def _bin_sentences(fields: BinFields, varied: Collection[str]) -> list[str]:
    if "features" in varied:
        return []
    if fields.stop_event:
        return ["Each unit's rate over the window was one feature."]
    if "bin_ms" in varied:
        stretch = "in each bin"
    else:
        stretch = f"in each bin of {fields.bin_ms:g} ms" if fields.bin_ms else "over the range"
    return [f"Each unit's spike count {stretch} was one feature."]
