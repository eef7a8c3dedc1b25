"""The cluster-and-drift permutation test, beside a plain Python loop."""

import random
from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import Comparison, report, seconds

from spikelens.analysis.stats.trends import associate

PERMUTATIONS = 10_000


def plain_loop(clusters: list[int], rising: list[bool]) -> float:
    members = [[unit for unit, own in enumerate(clusters) if own == cluster] for cluster in set(clusters)]

    def spread(rises: list[bool]) -> float:
        shares = [sum(rises[unit] for unit in units) / len(units) for units in members]
        mean = sum(shares) / len(shares)
        return float((sum((share - mean) ** 2 for share in shares) / (len(shares) - 1)) ** 0.5)

    observed, shuffled, as_large = spread(rising), list(rising), 0
    for _ in range(PERMUTATIONS):
        random.shuffle(shuffled)
        as_large += spread(shuffled) >= observed - 1e-12
    return (1 + as_large) / (1 + PERMUTATIONS)


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    for units in (58, 1172):
        clusters, slopes = rng.integers(6, size=units), rng.normal(size=units)
        ours = partial(associate, clusters, slopes, "rising", PERMUTATIONS, rng)
        peer = partial(plain_loop, clusters.tolist(), (slopes > 0).tolist())
        yield Comparison(
            f"Association test, {PERMUTATIONS:,} permutations of {units:,} units",
            "a plain Python loop",
            seconds(ours),
            seconds(peer, repeats=1, warm_up=False),
            goal=50,
        )


if __name__ == "__main__":
    report(comparisons())
