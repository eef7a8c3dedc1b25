import threading
from itertools import count

import pytest
from synthetic import planted_session

from spikelens.analysis.core.problem import problem
from spikelens.analysis.decoding.validation import null_maxima
from spikelens.dashboard import server
from spikelens.dashboard.access import Access
from spikelens.dashboard.address import Address
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.messages import Reply

MESSAGE = {"tab": "a", "turn": 1, "address": "psth", "actions": [], "shown": {}}


@pytest.fixture(scope="module")
def client():
    return server.guarded_app(Catalog([planted_session()]), Access()).test_client()


def test_actions_change_the_address_in_order_and_the_reply_is_as_declared(client):
    actions = [{"type": "set", "name": "bin_ms", "value": value} for value in (20, 50)]
    reply = client.post("/exchange", json=MESSAGE | {"actions": actions}).json
    assert reply.keys() == Reply.__annotations__.keys()
    assert Address.parse(reply["address"]).fields["bin_ms"] == reply["controls"]["bin_ms"]["value"] == 50


def test_cancelling_changes_nothing_on_screen(client):
    answer = client.post("/exchange", json=MESSAGE | {"actions": [{"type": "cancel"}]})
    assert answer.json == {"cancelled": True}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"turn": "first"}, "turn: "),
        ({"shown": []}, "shown: "),
        ({"actions": [{"type": "jump"}]}, "'jump'"),
        ({"actions": [{"type": "click", "card": "rates"}]}, "actions.0.click.point: "),
        ({"actions": [{"type": "range", "card": "rates", "range": [1]}]}, "actions.0.range.range"),
        ({"actions": [{"type": "set", "name": "window", "value": 3}]}, "[start_ms, stop_ms]"),
    ],
)
def test_a_malformed_message_is_refused_with_the_part_that_is_wrong(client, change, named):
    answer = client.post("/exchange", json=MESSAGE | change)
    assert (answer.status_code, answer.mimetype) == (400, "text/plain")
    assert named in answer.text


def test_a_body_that_is_not_json_is_refused(client):
    answer = client.post("/exchange", data="{", content_type="application/json")
    assert answer.status_code == 400
    assert "body: Invalid JSON" in answer.text
    assert client.post("/exchange", data={"tab": "a"}).status_code == 415


def test_a_card_out_of_view_waits_for_the_next_poll_while_work_is_unfinished(client, monkeypatch):
    def ask(turn, shown, seed, **more):
        message = {"tab": "b", "turn": turn, "address": f"decode?seed={seed}", "shown": shown, **more}
        return client.post("/exchange", json=MESSAGE | message).json

    def held(*arguments, **settings):
        release.wait(60)
        return null_maxima(*arguments, **settings)

    release, turn = threading.Event(), count(1)
    while (reply := ask(next(turn), {}, 1, polling=True))["progress"]:
        pass
    seen, unseen, *_ = reply["cards"]
    monkeypatch.setattr(problem, "null_maxima", held)
    try:
        while seen not in (first := ask(next(turn), reply["shown"], 2, unseen=[unseen]))["cards"]:
            pass
        assert first["stale"] == [unseen] and unseen not in first["cards"]
        polled = ask(next(turn), first["shown"], 2, unseen=[unseen], polling=True)
        assert polled["stale"] == [] and unseen in polled["cards"]
    finally:
        release.set()
