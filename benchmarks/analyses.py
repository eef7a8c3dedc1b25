"""Every page's analysis at its defaults, and some variants, through Python, the command line and the browser.

python benchmarks/analyses.py [ANALYSIS or VARIANT ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from made_up import write_made_up
from painting import Tab, chromium, paint_seconds, serving

import spikelens
from spikelens.analysis.core.params import to_text
from spikelens.analysis.work import Cancelled, Monitor, monitored
from spikelens.dashboard.address import Address
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.pages import all_pages

SHAPES = {  # trials, units, classes
    "small": (120, 11, 2),
    "large": (5700, 59, 2),
    "many-classes": (1400, 41, 29),
    "many-units": (150, 870, 2),
}
REAL = ("prefrontal-two-step/jacob-08", "auditory-tones", "v1-lfp-contrast")  # the first that suits
LONGEST_S = 10
# Their columns are those of the simulated sessions.
VARIANTS = {
    "derive": ("timecourse", {"label": "before", "derive": {"before": {"previous": "response"}}}),
    "beyond": ("timecourse", {"label": "response"}),
    "balance_over": ("timecourse", {"label": "stimulus", "balance_over": ["context"]}),
    "stop_event": ("decode", {"stop_event": "offset_time"}),
    "svm": ("timecourse", {"classifier": "svm"}),
    "across": ("generalisation", {"label": "stimulus", "across": "context"}),
    "covariates": ("selectivity", {"covariates": ["level", "reaction_ms"]}),
    "circular_tuning": ("tuning", {"label": "level", "period": 90}),
    "circular_information": ("information", {"label": "level", "period": 90}),
    "circular_discrimination": ("discrimination", {"label": "level", "period": 90}),
}


class Deadline(Monitor):
    def __init__(self):
        self.end = time.monotonic() + LONGEST_S

    def checkpoint(self):
        if time.monotonic() > self.end:
            raise Cancelled


def elapsed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timings(analysis, fields, folder, tab):
    """(uncached, cached) for each of the three ways. Another seed makes a Request uncached."""
    request = {"analysis": analysis, "data": folder, **fields}
    with monitored(Deadline()):
        python = [elapsed(lambda: spikelens.run(request)) for _ in range(2)]
    command = [sys.executable, "-m", "spikelens", "run", analysis, f"data={folder}", "seed=1"]
    command += [f"{name}={to_text(value)}" for name, value in fields.items()]
    shell = [elapsed(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(2)]
    tab.open(str(Address(analysis, {"data": folder.name, **fields})))
    stop = getattr(spikelens.run(request).request, "stop_ms", None)
    picker, values = (
        ("seed", (2, 0)) if stop is None or "stop_event" in fields else ("stop_ms", (stop - 20, stop))
    )
    return python, shell, [paint_seconds(tab.page, {"input": picker}, value, 100)[1] for value in values]


def measured(analysis, fields, folders, tab):
    """The timings on the first of the folders that suits, or the words for why there are none."""
    for folder in folders:
        try:
            return timings(analysis, fields, folder, tab)
        except Cancelled:
            return f"over {LONGEST_S} s"
        except spikelens.InputError:
            continue
    return "—"


def three_ways(seconds):
    return " / ".join(f"{value:.3f}" if value < 0.01 else f"{value:.2f}" for value in seconds)


def row(name, columns, tab):
    analysis, fields = VARIANTS.get(name, (name, {}))
    with suppress(spikelens.InputError):  # compile and import first, here and in the server
        spikelens.run({"analysis": analysis, "data": columns[0][0], "seed": 3, **fields}, cache=False)
        tab.open(str(Address(analysis, {"data": "small", "seed": 3, **fields})))
    cells = [measured(analysis, fields, folders, tab) for folders in columns]
    timed = [cell for cell in cells if not isinstance(cell, str)]
    uncached = [cell if isinstance(cell, str) else three_ways(way[0] for way in cell) for cell in cells]
    slowest_cached = [max(cached for _, cached in way) for way in zip(*timed, strict=True)]
    return f"| `{name}` | {' | '.join(uncached)} | {three_ways(slowest_cached)} |"


def main():
    pages = [name for name, page in all_pages().items() if isinstance(page, Page)]
    names = sys.argv[1:] or [*pages, *VARIANTS]
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        columns = [
            [write_made_up(Path(scratch) / name, trials, units, 8191 + trials, classes)]
            for name, (trials, units, classes) in SHAPES.items()
        ]
        columns.append([Path(os.environ["SPIKELENS_RECORDINGS"]) / name for name in REAL])
        folders = [folder for column in columns for folder in column]
        for folder in folders:  # read the files first
            spikelens.run({"analysis": "overview", "data": folder}, cache=False)
        print(f"| Analysis | {' | '.join(SHAPES)} | real | cached, at worst |\n{'|---' * 7}|")
        with serving(*folders) as (server, _):
            tab = Tab(browser, server)
            for name in names:
                print(row(name, columns, tab), flush=True)


if __name__ == "__main__":
    main()
