"""The fields that choose a classifier, its settings, and what is done to the features before it."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, PlainSerializer, model_validator

from ...decoding.classifiers import CLASSIFIERS, ClassifierName
from ...decoding.classifiers.svm import KernelName
from ..params import param

MetricName = Literal["balanced_accuracy", "accuracy", "peirce", "roc_auc", "information", "r2", "correlation"]


def _using(field: str) -> dict[str, list[Any]]:
    return {"classifier": [name for name, spec in CLASSIFIERS.items() if field in spec.settings]}


def _check_estimator(estimator: Any) -> Any:
    methods = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not (estimator is None or all(hasattr(estimator, m) for m in methods)):
        raise ValueError("it takes a scikit-learn estimator object, from Python only")
    return estimator


def _refuse_to_store(estimator: Any) -> None:
    """Some estimators could be iterated into JSON, and would then share a cache key with others."""
    if estimator is not None:
        raise TypeError("an estimator has no lasting identity")


def metric_param() -> Any:
    return param(
        None,
        "Score",
        "How held-out predictions, pooled over folds, are scored. Balanced accuracy is the classes' mean hit "
        "rate; for two classes, peirce is hit rate minus false-alarm rate. r2 is for a regression.",
    )


class ClassifierFields(BaseModel, defer_build=True):
    """The classifier, its settings, and how its predictions are scored."""

    classifier: ClassifierName = param(
        "lda",
        "Classifier",
        "lda: linear discriminant. prototype, correlation: the nearest class mean. poisson, gaussian: naive "
        "Bayes. knn: nearest neighbours. svm: support vectors. ridge and svr regress a numeric label.",
        resets=("metric", "permutations"),
    )
    metric: MetricName | None = metric_param()
    estimator: Annotated[Any, AfterValidator(_check_estimator), PlainSerializer(_refuse_to_store)] = param(
        None, "Estimator", "A scikit-learn estimator to use in place of the classifier.", place="hidden"
    )
    shrinkage: float | None = param(
        None,
        "Shrinkage",
        "The ridge added to the covariance of the scaled features. Unless given, it grows with the number of "
        "features per training trial.",
        ge=0,
        le=1e9,
        slider=(0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100),
        empty="adaptive",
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
        when={"classifier": [name for name, spec in CLASSIFIERS.items() if spec.settings]},
        place="folded",
    )

    @model_validator(mode="before")
    @classmethod
    def _take_estimator(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A scikit-learn estimator may be given as `classifier`."""
        if not hasattr(fields.get("classifier"), "fit"):
            return fields
        others = {name: value for name, value in fields.items() if name != "classifier"}
        return {**others, "estimator": fields["classifier"]}

    @property
    def regresses(self) -> bool:
        if self.estimator is None:
            return self.classifier in ("ridge", "svr")
        from sklearn.base import is_regressor

        return bool(is_regressor(self.estimator))

    @property
    def metric_name(self) -> str:
        return self.metric or ("r2" if self.regresses else "balanced_accuracy")

    @property
    def selects_settings(self) -> bool:
        """Whether nested selection is asked for, and the classifier has settings to choose."""
        return self.tune and self.estimator is None and bool(CLASSIFIERS[self.classifier].settings)


class PreprocessingFields(BaseModel, defer_build=True):
    """Scaling and reduction of the features, each fitted on the training trials."""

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
