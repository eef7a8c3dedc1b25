"""The dashboard beside a bare Dash app that sends the same figures, and the cost of more trials."""

import json
import os
import sys
import tempfile
import time
from functools import partial
from itertools import chain, cycle
from pathlib import Path
from statistics import median

import psutil
from made_up import made_up_session
from painting import IN_VIEW, Tab, chromium, paint_seconds, running, serving
from timing import Comparison, report, seconds

import spikelens

BARE = Path(__file__).with_name("bare_dash.py")
ROUNDS = 7
STOP = {"input": "stop_ms"}
_DRAWN = ".js-plotly-plot .cartesianlayer .subplot :is(.trace, .hm)"


def page_beside_bare_dash(browser, server, process, address, folder):
    """The two take turns, so that a machine whose speed wanders slows both alike."""
    tab = Tab(browser, server).open(address)
    stop_ms = float(tab.page.get_by_label("Stop", exact=True).first.input_value().split()[0])
    step_ms = 20 if stop_ms > 100 else 2
    stops = [stop_ms - step_ms * step for step in range(1, ROUNDS + 3)]
    figures = {}
    for stop in stops[:2]:
        paint_seconds(tab.page, STOP, stop)
        figures[stop] = tab.page.evaluate(
            f"{IN_VIEW}.map(g => JSON.stringify({{data: g.data, layout: g.layout}}))"
        )
    sizes = tab.page.evaluate(f"{IN_VIEW}.map(graph => [graph.clientWidth, graph.clientHeight])")
    figures = {str(stop): list(map(json.loads, texts)) for stop, texts in figures.items()}
    (folder / "figures.json").write_text(json.dumps({"sizes": sizes, "figures": figures}))

    rounds = []
    with running(sys.executable, BARE, folder / "figures.json") as (bare, _):
        page = Tab(browser, bare).page
        page.goto(bare)
        page.wait_for_selector(_DRAWN, state="attached")
        for new, old in zip(stops[2:], cycle(stops[1::-1])):
            while psutil.Process(process.pid).cpu_percent(0.5) > 10:
                pass  # prefetching would slow the peer
            peer = paint_seconds(page, "picker", str(old), 200)[1]
            rounds.append((peer, *paint_seconds(tab.page, STOP, new), paint_seconds(tab.page, STOP, old)[1]))
        page.close()
    tab.page.close()
    peer, first, finished, cached = map(median, zip(*rounds, strict=True))
    name = address.replace("?data=", " on ")
    yield Comparison(f"{name}, cached", "bare Dash", cached, peer, 1.5, within=True)
    yield Comparison(f"{name}, uncached: first figure", "bare Dash", first, peer, 3, within=True)
    yield Comparison(f"{name}, uncached: finished", "bare Dash", finished, peer, 3, within=True)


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
        with serving(*data) as (server, process):
            for address in ["contexts?data=demo-auditory", *addresses]:
                yield from page_beside_bare_dash(browser, server, process, address, Path(scratch))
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
