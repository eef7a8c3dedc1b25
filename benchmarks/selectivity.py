"""The selectivity of 1,000 units beside loops over scikit-learn and statsmodels, in processor time.

The loops are scaled from a sample, and run no test. Unless a row says otherwise, our time is the whole
analysis: binning, both halves of the trials, the table of units and the findings.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from statsmodels.api import OLS
from threadpoolctl import threadpool_limits
from timing import Comparison, processor_seconds, report

import spikelens
from spikelens.analysis.methods.units.effects import LeastSquares
from spikelens.analysis.methods.units.model import Design

TRIALS, UNITS, WINDOWS, SAMPLE = 400, 1000, 40, 200


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    trials = pd.DataFrame({"choice": rng.integers(2, size=TRIALS), "contrast": rng.integers(5, size=TRIALS)})
    trials["pupil"] = rng.normal(size=TRIALS)
    counts = rng.poisson(1, (TRIALS, UNITS, WINDOWS))
    session = spikelens.from_counts(trials, counts, np.arange(WINDOWS + 1) * 0.05)
    sample, choice = counts.reshape(TRIALS, -1).T[:SAMPLE], trials["choice"].to_numpy()
    design = trials.assign(intercept=1.0).to_numpy()

    def ours(**fields: object) -> float:
        request = {
            "analysis": "selectivity",
            "data": session,
            "label": "choice",
            "window_ms": 50,
            "step_ms": 50,
        }
        return processor_seconds(partial(spikelens.run, request | fields, cache=False), 3)

    def looped(measure: Callable[[np.ndarray], object]) -> float:
        return processor_seconds(lambda: [measure(column) for column in sample], 3) * UNITS * WINDOWS / SAMPLE

    def fit(column: np.ndarray) -> object:
        """Coefficients, and each term's partial R² from its t."""
        model = OLS(column, design).fit()
        return model.params, model.tvalues**2 / (model.tvalues**2 + model.df_resid)

    size, areas_s, fits_s = (
        f"{UNITS:,} units × {WINDOWS} windows",
        looped(partial(roc_auc_score, choice)),
        looped(fit),
    )
    yield Comparison(f"ROC areas, {size}", "`roc_auc_score`", ours(permutations=0), areas_s, 100)
    yield Comparison(
        "The same with 2 × 199 permutations", "`roc_auc_score`, once for each", ours(), 399 * areas_s, 100
    )
    model = {"covariates": ["contrast", "pupil"]}
    whole_s = ours(permutations=0, **model)
    yield Comparison(f"ROC areas and linear models, {size}", "both loops", whole_s, areas_s + fits_s, 100)
    yield Comparison("The same", "statsmodels `OLS` alone", whole_s, fits_s, 100)
    covariates = {name: trials[[name]].to_numpy(float) for name in model["covariates"]}
    columns = counts.reshape(TRIALS, -1).astype(np.float32)

    def fit_all() -> object:
        return list(
            LeastSquares(columns, Design(np.arange(TRIALS), choice, 2, 0 * choice, covariates)).terms()
        )

    yield Comparison(
        "Its linear models alone", "statsmodels `OLS`", processor_seconds(fit_all, 3), fits_s, 100
    )
    yield Comparison(
        "The whole with 2 × 199 permutations", "`OLS`, once for each", ours(**model), 399 * fits_s, 100
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        report(comparisons())
