"""What every benchmark shares. Each module has `comparisons()`, which yields `Comparison`s."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass


def seconds(
    work: Callable[[], object],
    repeats: int = 5,
    warm_up: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The best of a few runs; the warm-up keeps compiling and importing out of it."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def processor_seconds(work: Callable[[], object], repeats: int) -> float:
    """The same in processor time, which is fair to a peer on one thread and to a busy machine."""
    return seconds(work, repeats, warm_up=False, clock=time.process_time)


@dataclass(frozen=True)
class Comparison:
    """Our time beside a peer's. The goal is a speed-up, or with `within` the most that ours may cost."""

    work: str
    peer: str
    ours_s: float
    peer_s: float
    goal: float
    within: bool = False

    def __str__(self) -> str:
        ratio = self.ours_s / self.peer_s if self.within else self.peer_s / self.ours_s
        met = ratio <= self.goal if self.within else ratio >= self.goal
        reached = f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.2g}×" if ratio < 10 else f"{ratio:.0f}×"
        goal = f"within {self.goal:g}×" if self.within else f"{self.goal:,g}× faster"
        cells = [
            self.work,
            self.peer,
            f"{1000 * self.ours_s:,.1f}",
            goal,
            reached + ("" if met else " (missed)"),
        ]
        return f"| {' | '.join(cells)} |"


def report(comparisons: Iterable[Comparison]) -> None:
    print("| Work | Peer | Ours, ms | Goal | Reached |\n|---|---|---|---|---|")
    for comparison in comparisons:
        print(comparison, flush=True)
