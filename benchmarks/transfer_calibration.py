"""How often a transfer between two conditions is found, by the angle between their codes.

python benchmarks/transfer_calibration.py [SESSIONS]
"""

import sys

import numpy as np

import spikelens

TRIALS, UNITS, RATE = 240, 24, 20
# Degrees, and d′ within a condition. With no angle, only the tested condition has a code.
CASES = [(None, 8), (90, 2), (90, 4), (90, 8), (0, 1), (60, 2)]
COMMON = {"label": "stimulus", "start_ms": 0, "stop_ms": 100, "permutations": 99}
REQUESTS = [
    {"analysis": "decode", "train_where": {"place": [0]}, "test_where": {"place": [1]}},
    {"analysis": "generalisation", "across": "place", "window_ms": 100, "step_ms": 100},
]


def session(angle: float | None, d_prime: float, seed: int) -> spikelens.Session:
    rng = np.random.default_rng(seed)
    stimulus, place = np.divmod(rng.permutation(TRIALS) % 4, 2)
    turn = np.radians(angle or 0) * place[:, None]
    code = np.cos(turn) * np.resize([1, -1], UNITS) + np.sin(turn) * np.resize([1, 1, -1, -1], UNITS)
    code *= place[:, None] if angle is None else 1
    rates = RATE + d_prime * np.sqrt(RATE / UNITS) * (stimulus[:, None] - 0.5) * code
    labels = {"stimulus": stimulus, "place": place}
    return spikelens.from_counts(labels, rng.poisson(rates)[..., None], [0, 0.1], simulated=True)


def is_found(request: dict[str, object], data: spikelens.Session) -> bool:
    return spikelens.run({**request, **COMMON, "data": data}, cache=False).finding.verdict == "supported"


def main(sessions: int = 300) -> None:
    print("| Angle | d′ | Found by `decode` | Found by `across` |\n|---|---|---|---|")
    for angle, d_prime in CASES:
        made = (session(angle, d_prime, seed) for seed in range(sessions))
        shares = np.mean([[is_found(request, data) for request in REQUESTS] for data in made], axis=0)
        name = "None in training" if angle is None else f"{angle}°"
        print(f"| {name} | {d_prime} | {shares[0]:.1%} | {shares[1]:.1%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
