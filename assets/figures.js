// Paints the cards' figures. Plotly is called directly, since dcc.Graph adds half again to each redraw,
// and draws a new card three times.
(() => {
  const library = document.getElementById("plotly");
  const loaded = window.Plotly ?? new Promise((resolve) => library.addEventListener("load", resolve));
  const ready = Promise.all([loaded, document.fonts.load("12px Inter")]); // labels are measured in their font
  const drawn = new Set();
  const sizeOf = (graph) => ({ width: graph.clientWidth, height: graph.clientHeight });

  const resizing = new ResizeObserver((entries) => {
    for (const { target: graph } of entries) {
      const { width, height } = sizeOf(graph);
      const changed = width !== graph.layout.width || height !== graph.layout.height;
      if (changed && width && height) Plotly.relayout(graph, { width, height });
    }
  });

  function draw(card, { data, layout, config }) {
    const graph = card.querySelector(".graph");
    Plotly.react(graph, data, { ...layout, ...sizeOf(graph) }, config);
    if (drawn.has(graph)) return;
    drawn.add(graph);
    resizing.observe(graph);
    const report = (action) => window.spikelens.act({ card: card.dataset.card, ...action });
    graph.on("plotly_click", ({ points: [{ x, y, customdata, data }] }) => {
      report({ kind: "click", point: { x, y, custom: customdata, meta: data.meta } });
    });
    graph.on("plotly_selected", (selection) => {
      const range = Object.entries(selection?.range ?? {}).find(([axis]) => axis.startsWith("x"));
      if (range) report({ kind: "range", range: range[1] });
    });
  }

  function clear() {
    resizing.disconnect();
    drawn.forEach((graph) => Plotly.purge(graph));
    drawn.clear();
  }

  window.spikelensFigures = { ready, draw, clear };
})();
