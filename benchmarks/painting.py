"""Timing a browser from a picker's change to painted figures."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from driver import Tab, chromium, running, serving

__all__ = ["IN_VIEW", "Tab", "chromium", "paint_seconds", "running", "serving"]

# The first pixels of a figure are its margin.
IN_VIEW = """[...document.querySelectorAll(':not(.card:not(.plot) *).js-plotly-plot')]
  .filter(graph => graph.getBoundingClientRect().top + 30 < innerHeight)"""
# Changes a picker as its widget would. Resolves to the times at which the first and the last figure in view
# were painted; the first may be from a partial result.
_PAINT = """([id, value, quietMs]) => new Promise(resolve => {
  const start = performance.now(), first = new Map();
  let last = start, working = start;
  for (const graph of IN_VIEW) {
    graph.removeAllListeners?.('plotly_react');
    graph.on?.('plotly_react', () => requestAnimationFrame(() => scheduler.postTask(() => {
      last = performance.now();
      if (!first.has(graph)) first.set(graph, last);
    }, {priority: 'user-blocking'})));  // the first task after the frame
  }
  dash_clientside.set_props(id, {value});
  const check = setInterval(() => {
    const now = performance.now();
    const {busy} = document.documentElement.dataset;  // a bare app has no such mark
    if (busy ? busy === 'true' : !first.size) working = now;
    if (now - Math.max(last, working) < quietMs) return;
    clearInterval(check);
    const done = first.size ? last : working;
    resolve([Math.min(done, ...first.values()) - start, done - start]);
  }, 10);
})""".replace("IN_VIEW", IN_VIEW)


def paint_seconds(page, picker, value, quiet_ms=600):
    """Seconds to the first painted figure, and to the last before a pause of `quiet_ms`."""
    first_ms, last_ms = page.evaluate(_PAINT, [picker, value, quiet_ms])
    return first_ms / 1000, last_ms / 1000
