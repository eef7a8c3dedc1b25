"""Timing a browser from a picker's change to painted figures."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from driver import Tab, chromium, running, serving

__all__ = ["Tab", "chromium", "paint_seconds", "running", "serving"]

# Changes a picker as its widget would. Resolves to the times at which the first and the last figure in view
# were painted; the first may be from a partial result.
_PAINT = """([id, value]) => new Promise(resolve => {
  const start = performance.now(), first = new Map();
  let last = start, working = start;
  for (const graph of document.querySelectorAll('.js-plotly-plot')) {
    if (graph.getBoundingClientRect().top > innerHeight) continue;
    graph.removeAllListeners?.('plotly_react');
    graph.on?.('plotly_react', () => requestAnimationFrame(() => setTimeout(() => {
      last = performance.now();
      if (!first.has(graph)) first.set(graph, last);
    })));
  }
  dash_clientside.set_props(id, {value});
  const check = setInterval(() => {
    const now = performance.now();
    const {busy} = document.documentElement.dataset;  // a bare app has no such mark
    if (busy ? busy === 'true' : !first.size) working = now;
    if (now - Math.max(last, working) < 600) return;
    clearInterval(check);
    const done = first.size ? last : working;
    resolve([Math.min(done, ...first.values()) - start, done - start]);
  }, 10);
})"""


def paint_seconds(page, picker, value):
    """Seconds to the first painted figure, and to the last."""
    first_ms, last_ms = page.evaluate(_PAINT, [picker, value])
    return first_ms / 1000, last_ms / 1000
