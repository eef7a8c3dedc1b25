// Reading and clicking figures and tables from the keyboard.
(() => {
  const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  const cursors = new WeakMap(); // by graph: the trace, and the point's index and row in it
  const within = (index, length) => Math.max(0, Math.min(index, length - 1));

  // Plotly's own copy of the traces, in which packed arrays are unpacked.
  const tracesOf = (graph) => graph._fullData.filter((trace) => trace.hoverinfo !== "skip" && trace.x?.length && trace.y?.length);

  function move(graph, { key, shiftKey }) {
    const traces = tracesOf(graph);
    const cursor = cursors.get(graph) ?? { trace: 0, index: 0, row: 0 };
    const [across, up] = cursors.has(graph) ? (STEPS[key] ?? [0, 0]) : [0, 0];
    const isMap = traces[within(cursor.trace, traces.length)].type === "heatmap";
    const turned = { PageDown: 1, PageUp: -1 }[key] ?? (isMap ? 0 : -up);
    cursor.trace = within(cursor.trace + turned, traces.length);
    const trace = traces[cursor.trace];
    const [bottom, top] = graph._fullLayout[trace.yaxis.replace("y", "yaxis")].range;
    const stride = shiftKey ? 10 : 1;
    cursor.index = within(cursor.index + stride * across, trace.x.length);
    cursor.row = within(cursor.row + (isMap ? stride * up * Math.sign(top - bottom) : 0), trace.y.length);
    cursors.set(graph, cursor);
    return { ...cursor, trace };
  }

  function onFigureKey(graph, event) {
    const { trace, index, row } = move(graph, event);
    const isMap = trace.type === "heatmap";
    if (event.key === "Enter") {
      const custom = isMap ? trace.customdata?.[row]?.[index] : trace.customdata?.[index];
      graph.emit("plotly_click", { points: [{ x: trace.x[index], y: trace.y[isMap ? row : index], customdata: custom, data: trace }] });
    } else {
      const point = isMap ? { xval: trace.x[index], yval: trace.y[row] } : [{ curveNumber: trace.index, pointNumber: index }];
      Plotly.Fx.hover(graph, point, trace.xaxis + trace.yaxis);
    }
  }

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const row = target.closest(".card .ag-row");
    if (row && key === "Enter") {
      window.spikelensCards.clickRow(row.closest("[data-card]").dataset.card, row.getAttribute("row-id"));
    } else if (target.matches(".graph:focus-visible") && (key in STEPS || ["PageUp", "PageDown", "Enter"].includes(key))) {
      if (event.altKey || !tracesOf(target).length) return;
      event.preventDefault();
      onFigureKey(target, event);
    }
  });

  document.addEventListener("focusout", ({ target }) => {
    if (cursors.has(target) && target._fullData) Plotly.Fx.unhover(target);
  });
})();
