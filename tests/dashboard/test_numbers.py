"""A card's own numbers: read off its plot, shown as a table, and exported through the job table."""

import io
import threading
import time

import numpy as np
import pandas as pd
import pytest
from synthetic import planted_session
from talking import QuietJobs, Talker

from spikelens.analysis.runtime.job import Job
from spikelens.dashboard import server
from spikelens.dashboard.access import Access
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.exports.awaited import MOST_WAITING
from spikelens.dashboard.plotting.numbers import plot_table
from spikelens.dashboard.plotting.plot import Plot

DECODE = "decode?permutations=0"


def test_curves_are_listed_with_their_bands_under_the_titles_of_shared_axes():
    plot = Plot(1, 2, titles=["a < b", "c"], share_y=True)
    for level, axes in enumerate(plot.all_axes):
        axes.band([0, 1], [level - 1, level], [level + 1, level + 2])
        axes.line([0, 1], [level, level + 1], "<left>")
        axes.line([0, 1], [9, 9], hoverinfo="skip")
        axes.x_axis("Time (ms)")
        axes.y_axis("Rate (Hz)")
    table = plot_table(plot)
    assert list(table) == ["Panel", "Series", "Time (ms)", "Rate (Hz)", "Low", "High"]
    assert table.to_numpy().tolist()[::3] == [["a < b", "<left>", 0, 0, -1, 1], ["c", "<left>", 1, 2, 1, 3]]
    assert len(table) == 4


def test_bars_are_listed_by_name_and_by_where_they_end():
    plot = Plot()
    plot.axes.bars([-0.2, 0.8], [0.25, -0.125], base=0.5, error_y={"array": [0.125, 0.25]})
    plot.axes.x_axis("Session", names=["one", "two"])
    plot.axes.y_axis("Score")
    assert plot_table(plot).to_numpy().tolist() == [["one", 0.75, 0.625, 0.875], ["two", 0.375, 0.125, 0.625]]


def test_a_map_is_listed_whole_though_it_is_drawn_averaged():
    values, plot = np.random.default_rng(0).random((600, 3)), Plot()
    plot.axes.heatmap(values, x=[10, 20, 30], title="Rate")
    plot.axes.x_axis("Time")
    plot.axes.y_axis("Unit", names=[f"u{row:03}" for row in range(600)])
    assert len(plot.traces[0]["z"]) < 600
    assert np.array_equal(plot_table(plot).pivot(index="Unit", columns="Time", values="Rate"), values)


@pytest.fixture(scope="module")
def catalog():
    return Catalog([planted_session()])


def test_a_card_shows_and_exports_its_own_numbers(catalog):
    tab = Talker(catalog).open(DECODE).send({"type": "numbers", "card": "predictions"})
    grid = tab.cards["predictions"]["other"]["children"]["props"]
    client = server.guarded_app(catalog, Access(), tab.jobs).test_client()
    score, exported = (
        pd.read_csv(
            io.BytesIO(
                client.get("/export/numbers", query_string={"address": tab.address, "card": card}).data
            )
        )
        for card in ("score", "predictions")
    )
    assert not exported.equals(score)
    assert [column["headerName"] for column in grid["columnDefs"]] == [
        name for name in exported if name != "simulated"
    ]
    last = len(grid["columnDefs"]) - 1
    assert [row[f"c{last}"] for row in grid["rowData"]] == pytest.approx(
        exported.iloc[:, last].tolist(), rel=1e-3
    )
    assert (
        tab.send({"type": "numbers", "card": "predictions"}).cards["predictions"]["other"]["children"] is None
    )


def test_few_exports_wait_at_once_for_one_job_which_ends_when_they_are_cancelled(catalog, monkeypatch):
    started, gone, answers = [], threading.Event(), []

    def run_until_cancelled(job, runner):
        started.append(job)
        while not job.cancelled:
            time.sleep(0.01)

    monkeypatch.setattr(Job, "run", run_until_cancelled)
    app = server.guarded_app(catalog, Access(), QuietJobs())

    def download():
        query, environ = {"address": DECODE, "card": "score"}, {"waitress.client_disconnected": gone.is_set}
        answers.append(
            app.test_client().get("/export/numbers", query_string=query, environ_base=environ).text
        )

    downloads = [threading.Thread(target=download, daemon=True) for _ in range(6)]
    for thread in downloads:
        thread.start()
    deadline = time.monotonic() + 30
    while len(answers) < 6 - MOST_WAITING and time.monotonic() < deadline:
        time.sleep(0.01)
    refused = list(answers)
    gone.set()
    for thread in downloads:
        thread.join(30)
    assert ["still being computed" in answer for answer in refused] == [True] * (6 - MOST_WAITING)
    assert [job.cancelled for job in started] == [True]
