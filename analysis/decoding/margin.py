"""The linear support-vector machine by an interior-point method, whose cost does not grow with C.

With few features, classes that overlap and a large C, libsvm needs millions of steps for the same optimum.
"""

import numpy as np

_MOST_STEPS = 100
_GAP = 1e-7  # between the primal and the dual objective, as a share of them


def widest_margin(features: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
    """The w and b that minimise ½‖w‖² + Σ cost × max(0, 1 − sign × (x·w + b)), for features [trial, feature].

    Mehrotra's predictor and corrector; each step factorises one matrix of features × features.
    """
    from scipy.linalg import lapack

    signed = signs[:, None] * np.c_[features, np.ones(len(signs))]
    penalised = np.r_[np.ones(features.shape[1]), 0]
    weights = np.zeros(len(penalised))
    # Row 0 is for the margins and row 1 for the hinge losses. Both stay positive, as do their multipliers.
    slack, dual = np.ones((2, len(signs))), np.tile(costs / 2, (2, 1))
    for _ in range(_MOST_STEPS):
        gap = np.vdot(slack, dual)
        if gap < _GAP * (weights @ (penalised * weights) / 2 + costs @ slack[1]):
            break
        stiffness = 1 / (slack / dual).sum(axis=0)
        scaled = signed * np.sqrt(stiffness)[:, None]
        factor, failed = lapack.dpotrf(scaled.T @ scaled + np.diag(penalised))
        if failed:  # only within rounding error of the optimum
            break
        shortfall = 1 + slack[0] - slack[1] - signed @ weights
        imbalance = dual[0] @ signed - penalised * weights
        target = -slack * dual
        for corrector in (False, True):
            pull = shortfall + target[0] / dual[0] - target[1] / dual[1]
            move = lapack.dpotrs(factor, imbalance + (stiffness * pull) @ signed)[0]
            dual_move = stiffness * (pull - signed @ move) * np.array([[1], [-1]])
            slack_move = (target - slack * dual_move) / dual
            length = 0.99 / max(0.99, -(slack_move / slack).min(), -(dual_move / dual).min())
            if not corrector:
                reached = np.vdot(slack + length * slack_move, dual + length * dual_move)
                target += (reached / gap) ** 3 * gap / slack.size - slack_move * dual_move
        weights, slack, dual = weights + length * move, slack + length * slack_move, dual + length * dual_move
    return weights[:-1], float(weights[-1])
