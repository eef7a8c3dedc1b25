"""Two-way ANOVA of scores that each session gives several of, and its follow-up tests.

Every function takes a table with the columns `session`, `first`, `second` and `score`. Each session is
scored at every level of `first`. `second` varies either within sessions too, or between them.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from .corrections import bonferroni
from .paired import t_test, welch_test

EFFECTS = ("first", "second", "interaction")


def is_within(scores: pd.DataFrame) -> bool:
    return bool(scores.groupby("session")["second"].nunique().max() > 1)


def complete_sessions(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the sessions that have a score in every cell that they should."""
    cells = scores["first"].nunique() * (scores["second"].nunique() if is_within(scores) else 1)
    return scores[scores.groupby("session")["score"].transform("count") == cells]


def is_testable(scores: pd.DataFrame) -> bool:
    """Whether complete sessions give two levels of each factor, and spread within the cells."""
    cells = scores.groupby(["first", "second"])["score"]
    levels = min(scores["first"].nunique(), scores["second"].nunique())
    return bool(levels > 1 and cells.count().min() > 1 and cells.std().max() > 1e-9)


def two_way_anova(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each of `EFFECTS`, tested against the error that belongs to it.

    `p` assumes sphericity. `p_sphericity` does not: its degrees of freedom are multiplied by `epsilon`.

    References
    ----------
    Greenhouse and Geisser (1959), On methods in the analysis of profile data, Psychometrika 24, 95–112.
    """
    from scipy.special import fdtrc

    coded = scores.assign(**{name: pd.factorize(scores[name])[0] for name in ("session", "first", "second")})
    with np.errstate(divide="ignore", invalid="ignore"):
        rows = _repeated(coded) if is_within(coded) else _mixed(coded)
    table = pd.DataFrame(np.asarray(rows, np.float64), columns=["F", "df", "df_error"])
    table.insert(0, "effect", EFFECTS)
    ratio, epsilon = table["F"].clip(lower=0), _epsilons(coded)
    return table.assign(
        p=fdtrc(table["df"], table["df_error"], ratio),
        epsilon=epsilon,
        p_sphericity=fdtrc(epsilon * table["df"], epsilon * table["df_error"], ratio),
    )


def _epsilons(scores: pd.DataFrame) -> np.ndarray:
    """Greenhouse and Geisser's epsilon for each of `EFFECTS`, from the residuals that it is tested by."""
    residuals = scores["score"] - scores.groupby(["first", "second"])["score"].transform("mean")
    within = is_within(scores)
    values = np.zeros(
        (*(scores[["session", "first"]].max() + 1), scores["second"].max() + 1 if within else 1)
    )
    values[scores["session"], scores["first"], scores["second"] if within else 0] = residuals

    def epsilon(part: np.ndarray, *axes: int) -> float:
        for axis in axes:
            part = part - part.mean(axis=axis, keepdims=True)
        flat, df = part.reshape(len(part), -1), np.prod([part.shape[axis] - 1 for axis in axes])
        products = flat @ flat.T
        return float(np.trace(products) ** 2 / (df * np.sum(products**2))) if products.any() else 1.0

    first = epsilon(values.mean(axis=2), 1)
    return np.array(
        [first, epsilon(values.mean(axis=1), 1), epsilon(values, 1, 2)] if within else [first, 1, first]
    )


def _repeated(scores: pd.DataFrame) -> np.ndarray:
    from statsmodels.stats.anova import AnovaRM

    table = AnovaRM(scores, "score", "session", within=["first", "second"]).fit().anova_table
    return np.asarray(table[["F Value", "Num DF", "Den DF"]])


def _mixed(scores: pd.DataFrame) -> np.ndarray:
    """Split plot: `second` is tested on the sessions' means, and the rest on what is left of the scores."""
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    means = scores.groupby(["session", "second"], as_index=False)["score"].mean()
    between = anova_lm(ols("score ~ C(second)", means).fit())
    centred = scores.assign(score=scores["score"] - scores.groupby("session")["score"].transform("mean"))
    within = anova_lm(ols("score ~ C(first) * C(second)", centred).fit())
    df_error = between["df"].iloc[1] * within["df"].iloc[0]
    ratios = within["mean_sq"] / (within["sum_sq"].iloc[-1] / df_error)
    first, interaction = ([ratios.iloc[row], within["df"].iloc[row], df_error] for row in (0, 2))
    return np.array([first, [between["F"].iloc[0], *between["df"]], interaction])


def follow_ups(scores: pd.DataFrame) -> pd.DataFrame:
    """At each level of `first`, a t test of every two levels of `second`, Bonferroni-corrected over all.

    The tests are paired where `second` varies within sessions, and Welch's where it does not.
    """
    rows, paired = [], is_within(scores)
    for level, part in scores.groupby("first", sort=False):
        wide = part.pivot(index="session", columns="second", values="score")
        for one, other in combinations(scores["second"].unique(), 2):
            a, b = wide[one].dropna().to_numpy(), wide[other].dropna().to_numpy()
            rows.append(
                (level, one, other, b.mean() - a.mean(), *(t_test(b - a) if paired else welch_test(b, a)))
            )
    table = pd.DataFrame(rows, columns=["first", "from", "to", "difference", "t", "p"])
    return table.assign(p_bonferroni=bonferroni(table["p"]))
