"""Figures for a paper: their size, text, caveats, and a study's own names and colours."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from driver import CHROMIUM
from synthetic import planted_session

import spikelens
from spikelens.analysis.data.description import Description
from spikelens.dashboard.exports.figures import Exhibit, sheet_of
from spikelens.dashboard.exports.style import Style
from spikelens.dashboard.plotting.display import Display
from spikelens.dashboard.plotting.panel import Panel
from spikelens.dashboard.plotting.plot import Plot

DISPLAY = {
    "stimulus": {"name": "sound", "values": {"s0": "Low <tone>", "s1": "High"}, "colours": {"s0": "#123456"}},
    "side": {"values": {"left": "Ipsilateral"}},
}


@pytest.fixture(scope="module")
def result():
    fields = {"label": "stimulus", "window_ms": 100, "step_ms": 100, "permutations": 0}
    return spikelens.run(
        {"analysis": "timecourse", "data": planted_session(40, 2, display=DISPLAY), **fields}
    )


def test_a_study_names_and_colours_its_classes_in_figures_but_not_in_tables(result):
    figure = result.figure("hits")
    assert (figure.data[0].name, figure.data[0].line.color) == ("Low &lt;tone&gt;", "#123456")
    assert figure.layout.title.text == "Hit rate for each sound"
    assert result.facts["classes"] == ["s0", "s1"]
    assert Display.of(result).text("Stimulus s1, not s10; to the left") == "Sound High, not s10; to the left"


def test_a_class_called_no_leaves_the_verdict_as_it_is():
    counts = np.random.default_rng(0).poisson(3, (60, 4, 1))
    display = {"seen": {"values": {"no": "Missed", "yes": "Reported"}}}
    session = spikelens.from_counts({"seen": ["no", "yes"] * 30}, counts, [0, 0.1], display=display)
    result = spikelens.run({"analysis": "decode", "data": session, "label": "seen"}, cache=False)
    shown = Display.of(result).text
    assert result.finding.text.startswith("No evidence") and shown(result.finding.text) == result.finding.text
    assert [shown(text) for text in ("no", "seen no", "for yes")] == ["Missed", "seen Missed", "for Reported"]


@pytest.mark.parametrize("table", [{"color": {}}, {"colours": {"a": "red"}}])
def test_a_mistaken_display_table_is_refused(table):
    with pytest.raises(spikelens.InputError, match=r"display\.side\.colo"):
        Description.of({"display": {"side": table}})


def test_caveats_stay_when_the_title_is_left_off_and_a_caption_gives_no_advice():
    panel = Panel(
        "Rates", Plot(), caption="Bars are means; click one. Drag to zoom.", caveats=["One in 5 is drawn."]
    )
    exhibit = Exhibit(panel, None, True, 300)
    layout = sheet_of(exhibit, Style(title=False))["figure"]["layout"]
    assert layout["title"]["text"] == "Simulated data. One in 5 is drawn."
    assert "Rates" not in json.dumps(layout)
    assert exhibit.caption == "Rates. One in 5 is drawn. Bars are means. Simulated data."


@pytest.mark.parametrize(
    "style", [{"width": "huge"}, {"font": "Comic"}, {"width": 40, "font_size": 20}, {"height": 20}]
)
def test_an_impossible_style_is_refused(result, style):
    with pytest.raises(spikelens.InputError):
        result.figure(**style)


@pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium on PATH")
def test_files_have_the_printed_size_and_keep_their_text(result, tmp_path):
    result.write_figure(tmp_path / "a.svg", width="single", font_size=8, caption=True)
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    (title,) = (text for text in svg.findall(".//{*}text") if text.get("class") == "ytitle")
    pixels = float(re.search(r"font-size: (\d+)px", title.get("style"))[1])
    assert (svg.get("width"), title.text) == ("89mm", "Balanced accuracy")
    assert pixels * 89 / float(svg.get("viewBox").split()[2]) * 72 / 25.4 == pytest.approx(8, abs=0.05)
    assert (tmp_path / "a.txt").read_text("utf-8").strip() == result.caption()

    result.write_figure(tmp_path / "a.pdf", width="single")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)[1]) == pytest.approx(89 * 72 / 25.4, abs=1)
    assert b"Inter-Regular" in pdf and b"/Type3" not in pdf
