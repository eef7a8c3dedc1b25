"""The fields that choose a classifier and its settings."""

from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, PlainSerializer

from ..decoding.block import Scale
from ..decoding.classifiers import closed_form
from ..decoding.classifiers.discriminant import lda, ridge
from ..decoding.classifiers.estimators import fitted
from ..decoding.classifiers.logistic import logistic
from ..decoding.classifiers.neighbours import knn
from ..decoding.classifiers.reduction import on_best_units, on_components
from ..decoding.classifiers.svm import KernelName, svm
from ..decoding.metrics import METRICS
from ..decoding.search import INNER_FOLDS, Candidates, tuned
from ..decoding.training import Classifier
from ..decoding.validation import Decoder
from ..errors import InputError
from ..features.filters import is_numeric
from ..features.matrix import Features
from ..text import as_text, choose_from, listing
from .context import Context
from .params import param
from .scoring import ScoringRequest

ClassifierName = Literal[
    "lda", "prototype", "correlation", "poisson", "gaussian", "logistic", "knn", "svm", "ridge", "svr"
]
MetricName = Literal["balanced_accuracy", "accuracy", "peirce", "roc_auc", "information", "r2", "correlation"]

# Each name's function, its name in a sentence, and the fields that it takes.
_RULES: dict[str, tuple[Any, str, tuple[str, ...]]] = {
    "lda": (lda, "linear discriminant analysis", ("shrinkage",)),
    "prototype": (closed_form.prototype, "the nearest class mean", ()),
    "correlation": (closed_form.correlation, "the class mean of highest correlation", ()),
    "poisson": (closed_form.poisson, "Poisson naive Bayes", ()),
    "gaussian": (closed_form.gaussian, "Gaussian naive Bayes", ()),
    "logistic": (logistic, "logistic regression", ("C",)),
    "knn": (knn, "a vote of the nearest neighbours", ("k",)),
    "svm": (svm, "a support-vector machine", ("C", "gamma", "kernel")),
    "ridge": (ridge, "ridge regression", ("shrinkage",)),
    "svr": (svm, "support-vector regression", ("C", "gamma", "kernel")),
}
CLOSED_FORM = ("lda", "prototype", "correlation", "poisson", "gaussian", "ridge")
# What nested selection chooses from, the smoothest first. Gamma is in units of 1 / features.
_CHOICES = {"shrinkage": (10, 1, 0.1, 0.01), "C": (0.01, 0.1, 1, 10, 100), "k": (40, 20, 10, 5, 3)}
_GAMMAS = (0.1, 1, 10)


def _using(field: str) -> dict[str, list[Any]]:
    return {"classifier": [name for name, rule in _RULES.items() if field in rule[2]]}


def _check_estimator(estimator: Any) -> Any:
    methods = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not (estimator is None or all(hasattr(estimator, m) for m in methods)):
        raise ValueError("it takes a scikit-learn estimator object, from Python only")
    return estimator


def _refuse_to_store(estimator: Any) -> None:
    """Some estimators could be iterated into JSON, and would then share a cache key with others."""
    if estimator is not None:
        raise TypeError("an estimator has no lasting identity")


class ClassifierRequest(ScoringRequest):
    classifier: ClassifierName = param(
        "lda",
        "Classifier",
        "lda: linear discriminant. prototype, correlation: the nearest class mean. poisson, gaussian: naive "
        "Bayes. knn: nearest neighbours. svm: support vectors. ridge and svr regress a numeric label.",
        resets=("metric", "permutations"),
    )
    metric: MetricName | None = param(  # type: ignore[assignment]
        None,
        "Score",
        "How held-out predictions, pooled over folds, are scored. Balanced accuracy is the classes' mean hit "
        "rate; for two classes, peirce is hit rate minus false-alarm rate. r2 is for a regression.",
    )
    estimator: Annotated[Any, AfterValidator(_check_estimator), PlainSerializer(_refuse_to_store)] = param(
        None, "Estimator", "A scikit-learn estimator to use in place of the classifier.", place="hidden"
    )
    shrinkage: float = param(
        0.1,
        "Shrinkage",
        "The ridge added to the covariance of the scaled features.",
        ge=0,
        le=1e9,
        slider=(0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100),
        when={**_using("shrinkage"), "tune": [False]},
        place="folded",
    )
    kernel: KernelName = param("rbf", "Kernel", "Linear, cubic or Gaussian.", when=_using("kernel"))
    C: float = param(
        1.0,
        "C",
        "The cost of a training error: larger fits more closely.",
        ge=1e-9,
        le=1e9,
        slider=(0.001, 0.01, 0.1, 1, 10, 100, 1000),
        when={**_using("C"), "tune": [False]},
    )
    gamma: float | None = param(
        None,
        "Gamma",
        "The kernel's inverse squared width; 1 / features unless given.",
        gt=0,
        le=1e9,
        empty="1 / features",
        when={**_using("gamma"), "kernel": ["poly", "rbf"], "tune": [False]},
    )
    k: int = param(
        10,
        "Neighbours",
        "How many of the nearest training trials vote.",
        ge=1,
        le=10_000,
        slider=(1, 3, 5, 10, 20, 40),
        when={**_using("k"), "tune": [False]},
    )
    tune: bool = param(
        False,
        "Nested selection",
        "Chooses C, gamma, k or shrinkage by a cross-validation inside each training set.",
        when={"classifier": [name for name, rule in _RULES.items() if rule[2]]},
        place="folded",
    )
    scale: Literal["zscore", "none", "baseline"] = param(
        "zscore",
        "Scaling",
        "Z-scores each feature, or divides it by its unit's pre-stimulus mean, on the training trials.",
        place="folded",
    )
    components: int | None = param(
        None,
        "Principal components",
        "Keeps so many principal components of the training trials.",
        ge=1,
        le=10_000,
        empty="no PCA",
        place="folded",
    )
    best_units: int | None = param(
        None,
        "Best units",
        "Keeps so many units: those most selective on the training trials.",
        ge=1,
        le=100_000,
        empty="all",
        place="folded",
    )

    def __init__(self, /, **fields: Any) -> None:
        if hasattr(fields.get("classifier"), "fit"):
            fields["estimator"] = fields.pop("classifier")
        super().__init__(**fields)

    @property
    def regresses(self) -> bool:
        if self.estimator is None:
            return self.classifier in ("ridge", "svr")
        from sklearn.base import is_regressor

        return bool(is_regressor(self.estimator))

    @property
    def metric_name(self) -> str:
        return self.metric or ("r2" if self.regresses else "balanced_accuracy")

    def _fits_each_labelling(self) -> bool:
        own_fit = self.estimator is not None or self.classifier not in (*CLOSED_FORM, "knn")
        return own_fit or self._tunes() or self.best_units is not None

    def _tunes(self) -> bool:
        return self.tune and self.estimator is None and bool(_RULES[self.classifier][2])

    def default_permutations(self) -> int:
        return 0 if self._fits_each_labelling() or self.classifier not in CLOSED_FORM else 199

    def wants_classes(self) -> bool:
        return not self.regresses

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context).filled(metric=self.metric_name)
        suited = [name for name, metric in METRICS.items() if bool(metric.of_values) == self.regresses]
        if request.metric not in suited:
            work = "a regression" if self.regresses else "classes"
            raise InputError(f"metric: {request.metric} does not score {work}. {choose_from('', suited)}")
        if not self.regresses:
            return request
        if not is_numeric(request.choose(context.session).column(str(request.label), "label")):
            raise InputError(
                f"label: a regression needs a number, not '{request.label}'. Choose another classifier."
            )
        return request.replace(split=None)

    def decoder(self, features: Features) -> Decoder:
        metric, scale = METRICS[self.metric_name], self._scale(features)
        function, _, fields = _RULES[self.classifier]
        rule: Classifier = partial(function, **{field: getattr(self, field) for field in fields})
        if self.estimator is not None:
            rule = partial(fitted, estimator=self.estimator, graded=self.metric == "roc_auc")
        if self._tunes():
            rule = partial(tuned, candidates=self._candidates(features), metric=metric)
        else:
            rule = self.reduced(rule, features)
        return Decoder(rule, metric, scale, self._fits_each_labelling(), function in (lda, ridge))

    def _scale(self, features: Features) -> Scale:
        if self.classifier == "poisson" and self.estimator is None:
            if self.components is not None or not features.are_counts:
                raise InputError(
                    "classifier: poisson needs spike counts, and these features are not. Choose another."
                )
            return "none"
        if self.scale != "baseline":
            return self.scale
        if features.baseline is None:
            raise InputError("scale: only spike counts can be divided by a baseline. Choose zscore.")
        return features.baseline.divisor

    def reduced(self, rule: Classifier, features: Features) -> Classifier:
        """The rule after unit selection and then PCA, where those are asked for."""
        if self.components is not None:
            rule = partial(on_components, classifier=rule, components=self.components)
        if self.best_units is not None and features.units.max() >= 0:
            rule = partial(on_best_units, classifier=rule, count=self.best_units, units=features.units)
        return rule

    def _candidates(self, features: Features) -> Candidates:
        function, _, (field, *_) = _RULES[self.classifier]
        if function is not svm:
            settings = [{field: value} for value in _CHOICES[field]]
            return Candidates(
                [self.reduced(partial(function, **each), features) for each in settings], settings
            )
        share = min(1, (self.best_units or np.inf) / len(np.unique(features.units)))
        width = min(share * len(features.units), self.components or np.inf)
        gammas = [1.0] if self.kernel == "linear" else [gamma / width for gamma in _GAMMAS]
        return self.svm_candidates(_CHOICES["C"], gammas, features)

    def svm_candidates(self, C_values: Any, gammas: Any, features: Features) -> Candidates:
        candidates = Candidates.of_svm(C_values, gammas, self.kernel)
        if self.components is None and self.best_units is None:
            return candidates
        return Candidates(
            [self.reduced(rule, features) for rule in candidates.classifiers], candidates.settings
        )

    def describe_classifier(self) -> str:
        """A sentence for a paper's methods."""
        _, title, fields = _RULES[self.classifier]
        values = {field: getattr(self, field) for field in fields}
        if "gamma" in values:
            values["gamma"] = self.gamma or "1 / features"
            if self.kernel == "linear":
                del values["gamma"]
        settings = [f"{field} {as_text(value)}" for field, value in values.items()]
        if self._tunes():
            chosen = listing(field for field in values if field != "kernel")
            settings = [f"{self.kernel} kernel"] * ("kernel" in values)
            settings.append(
                f"{chosen} chosen by {INNER_FOLDS}-fold cross-validation inside each training set"
            )
        rule = title + (f" ({'; '.join(settings)})" if settings else "")
        raw = self.scale == "none" or (self.classifier == "poisson" and self.estimator is None)
        steps = [] if raw else ["z-scoring" if self.scale == "zscore" else "division by the baseline"]
        steps += [f"selection of the {self.best_units} most selective units"] * bool(self.best_units)
        steps += [f"reduction to {self.components} principal components"] * bool(self.components)
        after = f", after {' and '.join(steps)} fitted on the training trials" if steps else ""
        subject = "The value was" if self.regresses else "The classes were"
        return f"{subject} decoded by {rule if self.estimator is None else self.estimator}{after}."
