"""The dashboard beside a bare Dash app that sends the same figures, and the cost of more trials."""

import json
import os
import sys
import tempfile
import time
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

from made_up import made_up_session
from painting import IN_VIEW, Tab, chromium, paint_seconds, running, serving
from timing import Comparison, report, seconds

import spikelens

BARE = Path(__file__).with_name("bare_dash.py")
STOP = {"input": "stop_ms"}
_DRAWN = ".js-plotly-plot .cartesianlayer .subplot :is(.trace, .hm)"


def page_beside_bare_dash(browser, server, address, folder):
    tab = Tab(browser, server).open(address)
    stop_ms = float(tab.page.get_by_label("Stop", exact=True).first.input_value().split()[0])
    step_ms = 20 if stop_ms > 100 else 5
    stops = [stop_ms - step_ms * step for step in range(1, 6)]
    cold, figures = [], {}
    for stop in stops:
        cold.append(paint_seconds(tab.page, STOP, stop))
        figures[str(stop)] = tab.page.evaluate(
            f"{IN_VIEW}.map(g => JSON.stringify({{data: g.data, layout: g.layout}}))"
        )
    cached = median(paint_seconds(tab.page, STOP, stop)[1] for stop in stops)
    sizes = tab.page.evaluate(f"{IN_VIEW}.map(graph => [graph.clientWidth, graph.clientHeight])")
    tab.page.close()

    figures = {stop: list(map(json.loads, texts)) for stop, texts in figures.items()}
    (folder / "figures.json").write_text(json.dumps({"sizes": sizes, "figures": figures}))
    with running(sys.executable, BARE, folder / "figures.json") as (bare, _):
        page = Tab(browser, bare).page
        page.goto(bare)
        page.wait_for_selector(_DRAWN, state="attached")
        peer = median(paint_seconds(page, "picker", stop)[1] for stop in [*figures][::-1] + [*figures][1:])
        page.close()
    name = address.replace("?data=", " on ")
    yield Comparison(f"{name}, cached", "bare Dash", cached, peer, 1.5, within=True)
    yield Comparison(
        f"{name}, uncached: first figure", "bare Dash", median(t[0] for t in cold), peer, 3, True
    )
    yield Comparison(f"{name}, uncached: finished", "bare Dash", median(t[1] for t in cold), peer, 3, True)


def start_seconds(browser, server, address):
    page, start = browser.new_page(), time.perf_counter()
    with server() as (root, _):
        page.goto(root + address, wait_until="commit")
        page.wait_for_selector(_DRAWN, state="attached")
        elapsed = time.perf_counter() - start
    page.close()
    return elapsed


def comparisons():
    recordings = Path(os.environ["SPIKELENS_RECORDINGS"])
    data = ["demo-auditory", recordings / "premotor-decision", recordings / "neuropixels-contrast"]
    pages = ["clusters", "scalespace", "timecourse", "psth"]
    addresses = [
        f"{page}?data={name}"
        for name in ("neuropixels-contrast/hench-2017-06-17", "premotor-decision")
        for page in pages
    ]
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        with serving(*data) as (server, _):
            for address in ["contexts?data=demo-auditory", *addresses]:
                yield from page_beside_bare_dash(browser, server, address, Path(scratch))
        starts = [
            (partial(serving, data[1]), "psth"),
            (partial(running, sys.executable, BARE, f"{scratch}/figures.json"), ""),
        ]
        ours, peer = (min(start_seconds(browser, *start) for _ in range(3)) for start in starts)
        yield Comparison("A second start, to its first figure", "bare Dash", ours, peer, 3, within=True)


def scaling():
    sessions = [made_up_session(trials, 47, seed=trials) for trials in (430, 4300)]
    for classifier in ("prototype", "correlation", "poisson", "gaussian", "lda"):
        request = {"analysis": "timecourse", "classifier": classifier}
        few, many = (seconds(partial(spikelens.run, request | {"data": each}, False), 3) for each in sessions)
        yield Comparison(
            f"`{classifier}` time course, 4,300 trials", "430 trials", many, few, 13, within=True
        )


if __name__ == "__main__":
    report(chain(comparisons(), scaling()))
