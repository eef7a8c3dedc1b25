"""The classifiers by name. Each family has a file of its own.

All take a `Training` and the `test` features, and return decision values, as `training.Classifier` says.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from . import closed_form, discriminant, logistic, neighbours, svm

ClassifierName = Literal[
    "lda", "prototype", "correlation", "poisson", "gaussian", "logistic", "knn", "svm", "ridge", "svr"
]


class ClassifierSpec(NamedTuple):
    function: Callable[..., np.ndarray]  # a `Classifier`, once its settings are bound
    title: str  # its name in a sentence
    settings: tuple[str, ...] = ()  # the function's keyword arguments; nested selection tunes the first


CLASSIFIERS: dict[str, ClassifierSpec] = {
    "lda": ClassifierSpec(discriminant.lda, "linear discriminant analysis", ("shrinkage",)),
    "prototype": ClassifierSpec(closed_form.prototype, "the nearest class mean"),
    "correlation": ClassifierSpec(closed_form.correlation, "the class mean of highest correlation"),
    "poisson": ClassifierSpec(closed_form.poisson, "Poisson naive Bayes"),
    "gaussian": ClassifierSpec(closed_form.gaussian, "Gaussian naive Bayes"),
    "logistic": ClassifierSpec(logistic.logistic, "logistic regression", ("C",)),
    "knn": ClassifierSpec(neighbours.knn, "a vote of the nearest neighbours", ("k",)),
    "svm": ClassifierSpec(svm.svm, "a support-vector machine", ("C", "gamma", "kernel")),
    "ridge": ClassifierSpec(discriminant.ridge, "ridge regression", ("shrinkage",)),
    "svr": ClassifierSpec(svm.svm, "support-vector regression", ("C", "gamma", "kernel")),
}
# These need no fit of their own for each permutation, so they are tested by default.
CLOSED_FORM = ("lda", "prototype", "correlation", "poisson", "gaussian", "ridge")
REGRESSORS = ("ridge", "svr")
