"""Every analysis on large simulated sessions: the memory it takes and claims, and the wait for Cancel.

    python benchmarks/limits.py [ANALYSIS...]

Memory is what NumPy and Python hold at the peak, beside the loaded session. The wait is the longest time
between two checks for Cancel. Work is cancelled after `LONGEST_S`.
"""

import os
import sys
import tempfile
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from made_up import long_lfp, write_made_up

import spikelens
from spikelens.analysis import budget
from spikelens.analysis.methods import MODULES
from spikelens.analysis.work import Cancelled, Monitor, monitored

SHAPES = {"1,000 units × 500 trials": (500, 1000), "60 units × 8,000 trials": (8000, 60)}
LONGEST_S = 8


class Watch(Monitor):
    def __init__(self):
        self.start = self.last = time.monotonic()
        self.longest_wait_s = 0.0

    def checkpoint(self):
        now = time.monotonic()
        self.longest_wait_s, self.last = max(self.longest_wait_s, now - self.last), now
        if now - self.start > LONGEST_S:
            raise Cancelled


def measured(request):
    tracemalloc.start()
    try:
        with patch.object(budget, "claim", wraps=budget.claim) as claim, monitored(watch := Watch()):
            with suppress(Cancelled):
                spikelens.run(request, cache=False)
                watch.checkpoint()
            took_s, peak_mb = time.monotonic() - watch.start, tracemalloc.get_traced_memory()[1] / 1e6
    except spikelens.InputError as error:
        return "refused" if "past the limit" in str(error) else "—"
    finally:
        tracemalloc.stop()
    claimed_mb = max((call.args[0] for call in claim.call_args_list), default=0)
    return (
        f"{took_s:.1f} s; wait {watch.longest_wait_s:.1f} s; {peak_mb:,.0f} MB of {claimed_mb:,.0f} claimed"
    )


def main():
    os.environ.setdefault("SPIKELENS_MEMORY_MB", "4000")  # as on a machine of 8 GB
    with tempfile.TemporaryDirectory() as scratch:
        small, *large = (
            spikelens.open_data(write_made_up(Path(scratch) / str(trials), trials, units, trials)).load()
            for trials, units in [(120, 11), *SHAPES.values()]
        )
        large.append(long_lfp())
        print(f"| Analysis | {' | '.join(SHAPES)} | LFP of 3 hours × 384 channels |\n|---|---|---|---|")
        for analysis in sys.argv[1:] or MODULES:
            with suppress(spikelens.InputError):  # compile first
                spikelens.run({"analysis": analysis, "data": small}, cache=False)
            cells = [measured({"analysis": analysis, "data": session}) for session in large]
            print(f"| `{analysis}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
