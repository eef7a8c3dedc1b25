"""What a user stored with release 0.1.0 opens whole: an upload, a saved view and a tour."""

import json
import shutil

import pandas as pd
import pytest

from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.outcomes import Outcomes
from spikelens.dashboard.controller.slots import slots_of
from spikelens.dashboard.controller.view import open_view, pinned_view
from spikelens.dashboard.library.tours import own_tours, saved_views
from spikelens.dashboard.plotting.panel import Panel


@pytest.fixture
def home(recordings, tmp_path, monkeypatch):
    home = shutil.copytree(recordings.parent / "released" / "0.1.0", tmp_path / "home")
    monkeypatch.setenv("SPIKELENS_HOME", str(home))
    return home


def assert_opens_as_stored(step, stored):
    assert {name: getattr(step, name) for name in stored} == stored
    catalog = Catalog()
    view = open_view(step.address(), catalog)
    pinned = pinned_view(view, catalog)
    assert (pinned is None) == (stored["pin"] is None)
    for opened, fields in [(view, stored["fields"]), *([(pinned, stored["pin"])] if pinned else [])]:
        assert opened.error is None
        assert opened.request.analysis == stored["analysis"]
        shown = opened.request.parameters(defaults=True) | {"data": opened.data_name}
        assert {name: shown[name] for name in fields} == fields
    drawn = [slot.draw()[0] for slot in slots_of(view, pinned, Outcomes())]
    assert isinstance(drawn[0], Panel)
    assert [sentence for sentence in drawn if isinstance(sentence, str)] == []


def test_the_upload_keeps_every_trial_and_spike(home):
    trials, spikes = (pd.read_csv(home / "uploads/my upload" / name) for name in ("trials.csv", "spikes.csv"))
    session = Catalog().find("my upload")[1].load()
    assert session.trials["Side"].tolist() == trials["Side"].tolist()
    assert session.trials["onset"].tolist() == pytest.approx((trials["FixOn"] / 1000).tolist())
    counts = {unit: len(session.activity.train(row)) for row, unit in enumerate(session.unit_ids)}
    assert counts == spikes["Neuron"].value_counts().to_dict()


def test_the_view_opens_with_its_pin(home):
    (path,) = home.glob("views/*.json")
    views, problems = saved_views.all()
    assert (views[path.stem].name, problems) == ("Longer window", [])
    assert_opens_as_stored(views[path.stem].view, json.loads(path.read_bytes())["view"])


@pytest.mark.parametrize("index", range(3))
def test_each_step_of_the_tour_opens(home, index):
    (path,) = home.glob("tours/*.json")
    tour = own_tours.get(path.stem)
    assert (tour.name, len(tour.steps)) == ("Lab meeting", 3)
    assert_opens_as_stored(tour.steps[index], json.loads(path.read_bytes())["steps"][index])
