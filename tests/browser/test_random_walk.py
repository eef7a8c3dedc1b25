"""A seeded walk through pickers, sessions, links, Back and Cancel on real recordings.

After each step, what is drawn must be what `spikelens.run` gives for the address. SPIKELENS_WALK_STEPS=300
walks further, on every page and without the cache, and SPIKELENS_WALK_SEED chooses another walk.
"""

import os
import random

import numpy as np
import pytest
from playwright.sync_api import TimeoutError as StillComputing

import spikelens
from spikelens.analysis.core.params import to_text
from spikelens.dashboard.address import Address, fields_for
from spikelens.dashboard.components.conditions import to_tags
from spikelens.dashboard.components.naming import naming_pickers, verdict_text
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.pages import all_pages

LONG = "SPIKELENS_WALK_STEPS" in os.environ
STEPS, SEED = int(os.environ.get("SPIKELENS_WALK_STEPS", 18)), int(os.environ.get("SPIKELENS_WALK_SEED", 0))
QUICK_PAGES = ("psth", "trial", "population", "behaviour", "drift", "driven", "decode")
PAGES = [
    name for name, page in all_pages().items() if isinstance(page, Page) and (LONG or name in QUICK_PAGES)
]
PATIENCE_MS = 6000  # then the walker cancels, as a reader might
_DRAWN = """() => Object.fromEntries([...document.querySelectorAll('[data-card]:not(.unused)')].map(card => {
  const numbers = values => Array.from(values ?? []).flatMap(each => each?.map ? numbers(each) : [each]);
  const traces = card.matches('.plot') ? card.querySelector('.graph')._fullData : [];
  return [card.dataset.card, {
    title: card.querySelector('h2').textContent,
    verdict: card.querySelector('.verdict')?.textContent ?? '',
    traces: traces.map(trace => numbers(trace.z ?? trace.y).filter(Number.isFinite)),
  }];
}))"""


class Walker:
    """Each step does nothing where the page does not offer it."""

    def __init__(self, tab, seed):
        self.tab, self.page, self.rng = tab, tab.page, random.Random(seed)
        self.first = self.page.url

    def any_of(self, selector):
        found = self.page.locator(selector).locator("visible=true")
        return found.nth(self.rng.randrange(found.count())) if found.count() else None

    def pick(self, controls):
        if box := self.any_of(f":is({controls}) input[aria-haspopup]:enabled"):
            box.focus()
            box.press("ArrowDown")
            if option := self.any_of("[role=option]:not([data-checked])"):
                option.click()
            self.page.evaluate("document.activeElement.blur()")

    def picker(self):
        self.pick(".control:not(.study, .data, .where, .units)")

    def filter(self):
        self.pick(".control.where, .control.units")

    def session(self):
        self.pick(".control.study" if self.rng.random() < 0.25 else ".control.data")

    def link(self):
        if link := self.any_of(".card footer a"):
            link.click()

    def point(self):
        if area := self.any_of(".card.clickable .nsewdrag"):
            area.hover(force=True)
            self.page.wait_for_timeout(150)  # Plotly clicks what it last hovered
            area.click(force=True)

    def other_page(self):
        self.page.locator(f"#tabs [data-page={self.rng.choice(PAGES)}]").dispatch_event("click")

    def back(self):
        if self.page.url != self.first:
            self.page.go_back()

    def cancel(self):
        """Two changes and Cancel in one instant, so that the second is still queued."""
        seed = self.rng.randrange(2, 1000)
        actions = [{"type": "set", "name": "seed", "value": value} for value in (1, seed)]
        self.page.evaluate("actions => actions.forEach(spikelens.act)", [*actions, {"type": "cancel"}])
        self.page.wait_for_selector("html[data-progress=stopped][data-busy=false]", state="attached")
        assert self.tab.fields["seed"] == seed
        self.page.get_by_role("button", name="Resume").click()

    def rest(self):
        """Wait for the figures. Work that takes too long is cancelled and left by Back."""
        while True:
            try:
                self.page.wait_for_timeout(150)
                self.page.wait_for_selector("html[data-busy=false]", state="attached", timeout=PATIENCE_MS)
                return self.tab.settle()
            except StillComputing:
                if self.page.url != self.first:
                    self.page.evaluate("spikelens.act({type: 'cancel'})")
                    self.page.wait_for_selector("html[data-busy=false]", state="attached")
                    self.back()


def shown_value(tab, field):
    return tab.page.evaluate(
        "field => document.querySelector(`.control.${field} input[type=hidden]`)?.value ?? null", field
    )


def request_of(tab, recordings):
    """The address as a Request. Where it leaves the session or the label to the page, the picker says."""
    address = Address.parse(tab.page.url)
    request_class = all_pages()[address.page].request
    fields = fields_for(request_class, address.fields)
    session = shown_value(tab, "data")
    assert session.startswith(fields["data"]) or request_class.scope == "study"
    assert session == fields["data"] or request_class.scope in ("session", "study")
    if getattr(request_class, "label_use", None) == "optional":
        fields.setdefault("label", shown_value(tab, "label") or None)
    return {"analysis": address.page, **fields, "data": str(recordings / session)}


def expected_card(card, result):
    try:
        panel = card.draw(spikelens.run(card.request(result)) if card.request else result)
    except spikelens.InputError as error:
        return {"title": naming_pickers(str(error), type(result.request)), "verdict": "", "traces": []}
    if panel is None:
        return None
    traces = [
        np.ravel(trace.get("z", trace.get("y", []))) for trace in (panel.plot.traces if panel.plot else [])
    ]
    numbers = [values.astype(float) if values.dtype.kind in "iuf" else np.empty(0) for values in traces]
    finite = [pytest.approx(values[np.isfinite(values)], rel=1e-5) for values in numbers]
    return {"title": panel.title, "verdict": verdict_text(panel.heading), "traces": finite}


def assert_agrees(tab, recordings):
    request, drawn = request_of(tab, recordings), tab.page.evaluate(_DRAWN)
    try:
        result = spikelens.run(request, cache=not LONG)
    except spikelens.InputError:
        assert len(drawn) == len(tab.messages()) == 1 and "a fault in it" not in tab.messages()[0]
        return False
    cards = [
        card for card in all_pages()[request["analysis"]].cards if not card.when or card.when(result.request)
    ]
    expected = {card.name: each for card in cards if (each := expected_card(card, result))}
    assert list(drawn) == list(expected)
    for name, card in drawn.items():
        assert card | {"traces": list(map(np.array, card["traces"]))} == expected[name], name
    for field in {"label", "align", "classifier", "unit"} & type(result.request).model_fields.keys():
        value = getattr(result.request, field)
        assert shown_value(tab, field) in (None, "" if value is None else to_text(value)), field
    for field in {"where", "units"} & type(result.request).model_fields.keys():
        pills = tab.page.locator(f".control.{field} .mantine-Pill-label").all_text_contents()
        assert pills == to_tags(getattr(result.request, field)), field
    return True


def test_what_is_drawn_is_always_what_the_address_gives(real, recordings):
    walker = Walker(real.open("psth?data=prefrontal-two-step/charlie-07"), SEED)
    kinds = ["picker", "picker", "filter", "session", "link", "point", "other_page", "back", "cancel"]
    visited, figures, undrawn = set(), 0, 0
    for step in range(STEPS):
        if step % len(kinds) == 0:
            walker.rng.shuffle(kinds)
        kind = "other_page" if undrawn >= 2 else kinds[step % len(kinds)]  # the data does not suit the page
        getattr(walker, kind)()
        walker.rest()
        print(step, kind, real.page.url)  # shown if the test fails
        draws = assert_agrees(real, recordings)
        figures, undrawn = figures + draws, 0 if draws else undrawn + 1
        visited.add(real.page.url)
    assert len(visited) > STEPS / 4 and figures > STEPS / 2
