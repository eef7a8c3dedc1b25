"""The tested atlas of `neuropixels-brain-wide` beside a scikit-learn loop, and the cost of more sessions.

    python benchmarks/atlas.py [loop] [scaling] [painting]

The first two compare processor time, which is fair to a peer on one thread and to a busy machine.
"""

import json
import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np
from painting import IN_VIEW, Tab, chromium, paint_seconds, running, serving
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from timing import Comparison, processor_seconds, report

import spikelens
from spikelens.analysis.data.simulate import demo_parameters, simulated_study
from spikelens.analysis.data.study import as_study
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows

SAMPLE = 40  # of the loop's cross-validations
TESTED = {"analysis": "atlas", "window_ms": 100, "step_ms": 50, "unit_count": 0}
_FIGURES = f"{IN_VIEW}.map(graph => JSON.stringify({{data: graph.data, layout: graph.layout}}))"
# Changes a picker, and resolves when the first figure of the new address is painted, as `paint_seconds` does.
_FIRST_ROWS = """([id, value]) => new Promise(resolve => {
  const start = performance.now(), graph = document.querySelector('.js-plotly-plot');
  const painted = () => resolve(performance.now() - start);
  graph.on('plotly_react', () => {
    if (new URLSearchParams(location.search).get(id.input) == value)
      requestAnimationFrame(() => scheduler.postTask(painted, {priority: 'user-blocking'}));
  });
  dash_clientside.set_props(id, {value});
})"""


def brain_wide() -> Path:
    return Path(os.environ["SPIKELENS_RECORDINGS"]) / "neuropixels-brain-wide"


def loop() -> Iterator[Comparison]:
    study = as_study(spikelens.open_data(brain_wide()))
    sessions = {source.short_name: source.load() for source in study.sources}
    spikelens.run({**TESTED, "data": study.sources[0], "permutations": 3}, cache=False)  # compiles
    start = time.process_time()
    scores = spikelens.run({**TESTED, "data": study}, cache=False).tables["sessions"]
    ours_s, peer_s = time.process_time() - start, []
    pipeline = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", shrinkage=0.1))
    for row in scores.sample(SAMPLE, random_state=0).itertuples():
        chosen = select(sessions[row.session], label=row.label, units={"area": [row.group]})
        counts = chosen.counts(Windows.single(row.start_ms, row.stop_ms))[..., 0]
        with threadpool_limits(1):
            start = time.process_time()
            balanced_accuracy_score(
                chosen.codes, cross_val_predict(pipeline, counts, chosen.codes, cv=KFold(10))
            )
            peer_s.append(time.process_time() - start)
    peer = f"a scikit-learn loop, scaled from {SAMPLE} cross-validations"
    yield Comparison(
        "Atlas, all units, 2 × 199 permutations", peer, ours_s, np.mean(peer_s) * len(scores) * 399, 4000
    )


def scaling() -> Iterator[Comparison]:
    """Simulated sessions, loaded beforehand. Memory is the most that the analysis holds at once."""
    seconds, megabytes = [], []
    for subjects in (1, 2, 20):  # the first only warms up
        parameters = {**demo_parameters("flow"), "subjects": [f"m{number}" for number in range(subjects)]}
        study = simulated_study("flow", parameters)
        for source in study.sources:
            source.load()
        request = {"analysis": "atlas", "data": study, "window_ms": 100, "step_ms": 100}
        seconds.append(processor_seconds(lambda: spikelens.run(request, cache=False), 1))  # noqa: B023
        tracemalloc.start()
        spikelens.run(request, cache=False)
        megabytes.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    work = f"Atlas of 40 sessions ({megabytes[2]:.0f} MB)"
    yield Comparison(work, f"4 sessions ({megabytes[1]:.0f} MB)", seconds[2], seconds[1], 12, within=True)


def painting() -> Iterator[Comparison]:
    """From a changed picker to the first rows of an atlas that is not cached.

    They replace a fuller atlas, which takes Plotly longer than a redraw does; so the peer's do too.
    """
    address = "atlas?window_ms=100&step_ms=50&unit_count=0&stop_ms="
    ours, figures = [], {}
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        with serving(brain_wide()) as (server, _):
            page = Tab(browser, server).page
            page.goto(f"{server}{address}400")
            page.wait_for_selector(".js-plotly-plot .hm", state="attached")
            for stop_ms in range(395, 350, -5):
                page.wait_for_function("document.querySelector('.js-plotly-plot').layout.yaxis.range[0] > 1")
                figures[f"before {stop_ms}"] = list(map(json.loads, page.evaluate(_FIGURES)))
                ours.append(page.evaluate(_FIRST_ROWS, [{"input": "stop_ms"}, stop_ms]) / 1000)
                figures[str(stop_ms)] = list(map(json.loads, page.evaluate(_FIGURES)))
            sizes = page.evaluate(f"{IN_VIEW}.map(graph => [graph.clientWidth, graph.clientHeight])")
            page.close()
        file = Path(scratch) / "figures.json"
        file.write_text(json.dumps({"sizes": sizes, "figures": figures}))
        with running(sys.executable, Path(__file__).with_name("bare_dash.py"), file) as (bare, _):
            page = Tab(browser, bare).page
            page.goto(bare)
            page.wait_for_selector(".js-plotly-plot .hm", state="attached")
            peer = [paint_seconds(page, "picker", choice, 200)[1] for choice in list(figures)[1:]][::2]
    yield Comparison("Atlas, uncached: first rows", "bare Dash", median(ours), median(peer), 3, within=True)


if __name__ == "__main__":
    parts = {"loop": loop, "scaling": scaling, "painting": painting}
    report(chain.from_iterable(parts[name]() for name in sys.argv[1:] or parts))
