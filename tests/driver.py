"""Driving a real server and a real Chromium, for tests and benchmarks."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]
_ALL_DRAWN = """() => document.querySelector('#cards > *') && ![
  '[data-card][class=card]',
  '.card.plot:not(:has(.cartesianlayer .subplot, .pielayer .trace, .gl-container canvas))',
  '.card.table:not(:has(.ag-root))',
].some(unfinished => document.querySelector(unfinished))"""
_COLLISIONS = """() => [...document.querySelectorAll('.card.plot')].flatMap(card => {
  const frame = card.querySelector('.main-svg').getBoundingClientRect();
  const labels = [...card.querySelectorAll('.main-svg text')]
    .filter(label => label.textContent.trim() && !label.closest('.hoverlayer'))
    .map(label => ({ label, box: label.getBoundingClientRect(), turn: label.getScreenCTM() }))
    .filter(({ box, turn }) => box.width && Math.abs(turn.a * turn.b) < 0.01);  // a slanted box is too loose
  const shared = (a, b) => Math.min(
    Math.min(a.right, b.right) - Math.max(a.left, b.left),
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
  const outside = box => Math.max(
    frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
  return labels.flatMap(({ label, box }, index) => [
    ...(outside(box) > 3 ? ['is clipped'] : []),
    ...labels.slice(0, index).filter(other => shared(box, other.box) > 3)
      .map(other => `overlaps '${other.label.textContent}'`),
  ].map(fault => `${card.dataset.card}: '${label.textContent}' ${fault}`));
})"""


@contextmanager
def running(*command, **options):
    """Yields the address that a server prints, and its process, whose `log` is a function."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        with log.open("wb") as file:
            process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
        process.log = log.read_text
        try:
            while not (found := re.search(r"(http://\S+)\s", process.log())):
                assert process.poll() is None, process.log()
                time.sleep(0.01)
            yield found[1], process
        finally:
            process.kill()
            process.wait()


def serving(*arguments, **options):
    return running(
        sys.executable, "-m", "spikelens", "serve", *arguments, "--port", 0, "--no-browser", **options
    )


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


class Tab:
    """One tab on a server. `problems` collects console errors and requests to anywhere else."""

    def __init__(self, browser, server, size=(1280, 720), scheme="light"):
        self.server, self.problems = server, []
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]}, color_scheme=scheme)
        self.page.set_default_timeout(60_000)
        self.page.on(
            "console", lambda message: message.type == "error" and self.problems.append(message.text)
        )
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._check_request)

    def _check_request(self, request):
        if request.url.startswith("http") and not request.url.startswith(self.server):
            self.problems.append(f"outside request: {request.url}")

    def open(self, address):
        if self.page.url.startswith(self.server):
            self.page.evaluate("address => spikelens.go(address)", address)
        else:
            self.page.goto(self.server + address)
        return self.settle()

    def settle(self):
        """Wait until the server has nothing more to send and every figure is drawn."""
        self.page.wait_for_timeout(60)
        self.page.wait_for_selector("html[data-busy=false]", state="attached")
        self.page.wait_for_function(_ALL_DRAWN, polling=25)
        return self

    def titles(self):
        return self.page.locator(".card:not(.unused) h2").all_inner_texts()

    def messages(self):
        """The sentences of cards that have nothing to draw."""
        return self.page.locator(".card.message h2").all_inner_texts()

    def collisions(self):
        """The labels of figures that are clipped, or lie on one another."""
        return self.page.evaluate(_COLLISIONS)

    def choose(self, field, option):
        self.page.locator(f".control.{field} input:not([type=hidden])").first.click()
        named = self.page.get_by_role("option", name=option, exact=True)
        named.or_(self.page.locator(f"[role=option][value={json.dumps(option)}]")).click()
        return self.settle()

    def type(self, field, text):
        box = self.page.locator(f".control.{field} input:not([type=hidden])").first
        box.fill(str(text))
        box.press("Enter")
        return self.settle()

    def point(self, card, across=0.5, down=0.5, axes=0):
        """The screen position at a fraction of one of a card's axes."""
        area = self.page.locator(f'[data-card="{card}"] .nsewdrag').nth(axes)
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click(self, card, across=0.5, down=0.5, axes=0):
        self.page.mouse.move(*self.point(card, across, down, axes))
        self.page.wait_for_timeout(150)  # Plotly clicks what it last hovered
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_timeout(100)
        return self.settle()

    def drag(self, card, start, stop, axes=0):
        self.page.mouse.move(*self.point(card, start, 0.5, axes))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(card, stop, 0.5, axes), steps=4)
        self.page.mouse.up()
        self.page.wait_for_timeout(100)
        return self.settle()

    @property
    def fields(self):
        from spikelens.dashboard.address import Address

        return Address.parse(self.page.url).fields
