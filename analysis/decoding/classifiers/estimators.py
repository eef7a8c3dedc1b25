"""Any scikit-learn estimator as a classifier, fitted anew for every window and permutation."""

from typing import Any

import numpy as np

from ...work import checkpoint
from ..training import Training


def fitted(training: Training, test: np.ndarray, estimator: Any, graded: bool = False) -> np.ndarray:
    """Decision values are 1 for the predicted class, or if `graded` the estimator's own confidence."""
    from sklearn.base import clone

    train, test = (training.scaled(x).astype(np.float64) for x in (training.features, test))
    decision_values = np.zeros((len(test), len(training.labels), max(training.classes, 1), test.shape[1]))
    for window, permutation in np.ndindex(decision_values.shape[:2]):
        labels, out = training.labels[permutation], decision_values[window, permutation]
        if training.classes and labels.min() == labels.max():
            continue
        checkpoint()
        model = clone(estimator).fit(train[window], labels)
        if not training.classes:
            out[0] = np.ravel(model.predict(test[window]))
        elif graded and hasattr(model, "decision_function"):
            values = model.decision_function(test[window])
            out[model.classes_[1:] if values.ndim == 1 else model.classes_] = values.T
        elif graded and hasattr(model, "predict_proba"):
            out[model.classes_] = model.predict_proba(test[window]).T
        else:
            out[model.predict(test[window]), np.arange(test.shape[1])] = 1
    return decision_values
