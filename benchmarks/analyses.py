"""Every page's analysis at its defaults, through Python, the command line and the browser.

python benchmarks/analyses.py [ANALYSIS...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from made_up import write_made_up
from painting import Tab, chromium, paint_seconds, serving

import spikelens
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.pages import all_pages

SHAPES = {
    "small": (110, 13, 2),
    "large": (5900, 61, 2),
    "many-classes": (1300, 37, 31),
    "many-units": (140, 900, 2),
}


def elapsed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timings(analysis, folder, tab):
    """Uncached and cached, three ways. Another seed makes a Request uncached."""
    request = {"analysis": analysis, "data": folder}
    python = [elapsed(lambda: spikelens.run(request)) for _ in range(2)]
    command = [sys.executable, "-m", "spikelens", "run", analysis, f"data={folder}", "seed=1"]
    shell = [elapsed(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(2)]
    tab.open(f"{analysis}?data={folder.name}")
    stop = getattr(spikelens.run(request).request, "stop_ms", None)
    picker, values = ("seed", (2, 0)) if stop is None else ("stop_ms", (stop - 50, stop))
    return [*python, *shell, *(paint_seconds(tab.page, {"input": picker}, value)[1] for value in values)]


def main():
    names = sys.argv[1:] or [name for name, page in all_pages().items() if isinstance(page, Page)]
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folders = [
            write_made_up(Path(scratch) / name, trials, units, 8191 + trials, classes)
            for name, (trials, units, classes) in SHAPES.items()
        ]
        folders.insert(1, Path(os.environ["SPIKELENS_RECORDINGS"]) / "prefrontal-two-step" / "charlie-07")
        print("| Analysis | Data | Python, ms | cached | Command, ms | cached | Browser, ms | cached |")
        print("|---" * 8 + "|")
        with serving(*folders) as (server, _):
            tab = Tab(browser, server)
            for name in names:
                for folder in folders:
                    try:
                        if folder is folders[0]:  # compile and import first
                            spikelens.run({"analysis": name, "data": folder}, cache=False)
                        cells = " | ".join(f"{1000 * value:,.0f}" for value in timings(name, folder, tab))
                    except spikelens.InputError as error:
                        cells = f"does not apply: {error}"
                    print(f"| `{name}` | {folder.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
