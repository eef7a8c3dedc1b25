import numpy as np
from conformance.suite import Case
from conformance.worlds import TIME_MS, World, evoked


def ramp(trials, units, meta):
    """The rate climbs from 10 to 40 Hz through the trial, and takes no notice of the onset."""
    return np.log(1 + TIME_MS / 600)


CASES = [
    Case("driven", planted={"driven": World().with_effects(evoked())}, common_effect=ramp),
]
