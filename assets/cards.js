// Paints the cards, those in view first. Plotly is called directly, since dcc.Graph adds half again to each
// redraw, and draws a new card three times.
// The cards' parts, and the click and range actions, are defined in dashboard/controller/messages.py.
(() => {
  const HEADER_PX = 60; // of a card, above the first ink of its figure
  const STACKED = matchMedia("(max-width: 1100px)"); // as in small_screens.css
  const TWELFTH_PX = 73; // as in dashboard/plotting/fitting.py
  const library = document.getElementById("plotly");
  const loaded = window.Plotly ?? new Promise((resolve) => library.addEventListener("load", resolve));
  const ready = Promise.all([loaded, document.fonts.load("12px Inter")]); // labels are measured in their font
  const unpainted = new Map(); // the parts of each card that are not shown yet
  const drawn = new Set();
  const cardOf = (name) => document.querySelector(`[data-card="${CSS.escape(name)}"]`);
  const sizeOf = (graph) => ({ width: graph.clientWidth, height: graph.clientHeight });

  function isInView(name) {
    const box = cardOf(name).getBoundingClientRect();
    return box.top + HEADER_PX < innerHeight && box.bottom >= 0;
  }

  // Words and sizes go first, so that each figure is drawn once, in the room that is left for it.
  function paint(wanted) {
    const due = [...unpainted].filter(([name]) => wanted(name));
    if (!due.length) return;
    ReactDOM.flushSync(() => {
      for (const [name, { figure, ...parts }] of due) {
        unpainted.delete(name);
        for (const [part, props] of Object.entries(parts)) window.spikelens.setProps({ [part]: name }, props);
      }
    });
    for (const [name, { figure }] of due) if (figure) draw(name, figure);
    paint(wanted); // a card that shrank may have brought another into view
  }

  function draw(name, { data, layout, config }) {
    const graph = cardOf(name).querySelector(".graph");
    Plotly.react(graph, data, { ...layout, ...sizeOf(graph) }, config);
    Object.assign(graph, { tabIndex: 0, role: "group", ariaLabel: "Figure. The arrow keys move, and Enter clicks." });
    if (drawn.has(graph)) return;
    drawn.add(graph);
    resizing.observe(graph);
    graph.on("plotly_click", ({ points: [{ x, y, customdata, data }] }) => {
      window.spikelens.act({ type: "click", card: name, point: { x, y, custom: customdata, meta: data.meta } });
    });
    graph.on("plotly_selected", (selection) => {
      const [, range] = Object.entries(selection?.range ?? {}).find(([axis]) => axis.startsWith("x")) ?? [];
      if (range) window.spikelens.act({ type: "range", card: name, range });
    });
  }

  const resizing = new ResizeObserver((entries) => {
    for (const { target: graph } of entries) {
      const { width, height } = sizeOf(graph);
      const changed = width !== graph.layout.width || height !== graph.layout.height;
      if (changed && width && height) Plotly.relayout(graph, { width, height });
    }
  });

  addEventListener("scroll", () => paint(isInView), true);

  window.spikelensCards = {
    ready,
    room: () => (STACKED.matches ? Math.max(1, Math.min(12, Math.floor(innerWidth / TWELFTH_PX))) : null),
    unseen: () => [...document.querySelectorAll("[data-card]")].map((card) => card.dataset.card).filter((name) => !isInView(name)),
    clickRow(name, row) {
      if (cardOf(name).matches(".clickable")) window.spikelens.act({ type: "click", card: name, point: { custom: Number(row) } });
    },
    isBehind: () => unpainted.size > 0,
    catchUp: () => paint(() => true),
    show(changes, stale) {
      for (const card of document.querySelectorAll("[data-card]")) {
        const isStale = card.toggleAttribute("data-stale", stale.includes(card.dataset.card));
        // A point or a link of an earlier result would lead astray.
        for (const part of card.querySelectorAll(".body, footer")) part.inert = isStale;
      }
      for (const [name, parts] of Object.entries(changes)) unpainted.set(name, { ...unpainted.get(name), ...parts });
      paint(isInView);
    },
    clear() {
      unpainted.clear();
      resizing.disconnect();
      drawn.forEach((graph) => Plotly.purge(graph));
      drawn.clear();
    },
  };
})();
