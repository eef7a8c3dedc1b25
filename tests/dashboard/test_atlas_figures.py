from dataclasses import replace

import plotly.graph_objects as go
import pytest
from conformance.worlds import World, stimulus_effect

from spikelens.analysis.methods.atlas.atlas import Atlas
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.components.page import Click
from spikelens.dashboard.pages.atlas import ATLAS

WORLD = World(sessions=4, subjects=2, trials=80, units=30, contexts=True).with_effects(
    stimulus_effect(1.5, area="B")
)
FIELDS = {"labels": ["stimulus", "level"], "start_ms": 0, "stop_ms": 400, "window_ms": 100, "step_ms": 100}
CARDS = {card.name: card for card in ATLAS.cards}


def results(world=WORLD, **fields):
    """The partial Results, and then the finished one."""
    seen = []
    request = Atlas(**{"data": world.make(0), "permutations": 39, **FIELDS, **fields})
    seen.append(Runner(use_cache=False, on_partial=seen.append).run(request))
    return seen


@pytest.mark.parametrize(
    ("world", "fields"),
    [
        (WORLD, {"rows": ["stimulus: B", "level: A"], "thin_lines": "sessions", "order": "peak"}),
        (WORLD, {"by": "none", "permutations": 0, "thin_lines": "none", "window_ms": 400}),
        (WORLD, {"by": "unit", "unit_count": 1, "rows": ["gone: X", "level: 3"]}),
        (replace(WORLD, sessions=1), {"split_by": "context", "labels": ["stimulus"]}),
    ],
)
def test_every_card_draws_while_it_fills_in_and_when_it_is_done(world, fields):
    *partial, finished = results(world, **fields)
    for result in [*partial[:1], finished]:
        cards = [card for card in ATLAS.cards if card.when is None or card.when(result.request)]
        panels = [panel for card in cards if (panel := card.draw(result))]
        assert len(panels) >= 5 and not any("nan" in panel.title.lower().split() for panel in panels)
        assert all(go.Figure(panel.plot.figure()).data for panel in panels if panel.plot)


def test_clicks_choose_rows_and_lead_to_a_session_with_the_same_settings():
    result = results(split_by="context", labels=["stimulus"], thin_lines="sessions")[-1]
    assert CARDS["curves"].draw(result).title.startswith("Stimulus is decodable in B, ")
    (key,) = CARDS["maps"].on_click(result, Click(x=200, y=0, meta=0)).fields["rows"]
    assert key.startswith("stimulus: B, ")
    assert CARDS["maps"].on_click(result, Click(x=200, y=99, meta=0)) is None
    picked = replace(result, request=result.request.replace(rows=["stimulus: B, passive"]))
    assert CARDS["rows"].on_rows["Draw these rows"](picked, [0]).fields == {"rows": [key]}
    link = CARDS["curves"].on_click(picked, Click(custom="m1-2026-01-02", meta=0))
    assert (link.page, link.session) == ("timecourse", "m1-2026-01-02")
    expected = {
        "label": "stimulus",
        "units": {"area": ["B"]},
        "where": {"context": ["passive"]},
        "step_ms": 100,
    }
    assert expected.items() <= link.fields.items()
    assert CARDS["sessions"].on_rows["PSTH"](picked, [0]).page == "psth"


def test_thin_lines_lie_under_every_mean_and_peaks_come_with_their_chance():
    result = results(by="none", thin_lines="sessions")[-1]
    traces = go.Figure(CARDS["curves"].draw(result).plot.figure()).data
    widths = [trace.line.width for trace in traces if trace.line.width in (0.9, 2.6)]
    assert widths == [0.9, 0.9, 2.6, 2.6]
    for row in result.tables["rows"].itertuples():
        assert f"peak {row.peak:.2f} (chance {row.chance:.2f})" in result.findings[f"label: {row.label}"].text


@pytest.mark.parametrize(("subjects", "over"), [(1, "sessions"), (2, "animals")])
def test_the_caption_and_the_methods_say_what_the_mean_is_over(subjects, over):
    result = results(replace(WORLD, subjects=subjects), by="none", permutations=0)[-1]
    assert CARDS["curves"].draw(result).caption.startswith(f"The mean over {over},")
    assert ("of animals" in result.request.methods_text(result.facts)) == (over == "animals")
