"""What `learning` says. These describe a model, and claim nothing of the animal."""

import numpy as np

from ...stats.finding import Finding, described
from ...wording.numbers import rounded
from .fields import StimulusRequest
from .stimuli import difference, to_axis
from .wording import step_text, stimulus_text


def learning_findings(
    request: StimulusRequest, is_fitted: bool, gain: float, changed_peak: float, shares: np.ndarray
) -> dict[str, Finding]:
    """`changed_peak` is of the unit whose slope changes most; `shares` is each layer's relative change."""
    trained = request.trained or 0
    side = float(
        difference(to_axis(changed_peak, request.axis), to_axis(trained, request.axis), request.period or 0)
    )
    up_to = "up to " if np.count_nonzero(shares) > 1 else ""
    where = f", in layer {shares.argmax() + 1}" if len(shares) > 1 else ""
    return {
        "gain": described(
            f"in a model of {'the fitted' if is_fitted else 'idealised'} cells, learning multiplies the "
            f"Fisher information at {stimulus_text(request, trained)} by {rounded(gain)}, and lowers the "
            f"threshold by {1 - gain**-0.5:.0%}"
        ),
        "curves": described(
            f"the model's slope changes most in a unit tuned {step_text(request, abs(side))} "
            f"{'above' if side > 0 else 'below'} the trained stimulus"
        ),
        "weights": described(f"the weights change by {up_to}{shares.max():.0%} of their norm{where}"),
    }
