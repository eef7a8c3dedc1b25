// What the browser does on its own: the theme, dialogs, image downloads and the keys of a tour.
// The actions that go to the server are defined in dashboard/controller/messages.py.
(() => {
  const { act, buttons, here, setProps } = window.spikelens;
  const root = document.documentElement;
  const WELCOMED = "spikelens-welcomed";
  root.dataset.welcomed = Boolean(localStorage.getItem(WELCOMED));

  function dismissWelcome() {
    localStorage.setItem(WELCOMED, "true");
    root.dataset.welcomed = "true";
  }

  function leaveTour() {
    if (document.fullscreenElement) document.exitFullscreen();
    act({ type: "leave" });
  }

  // The dialog waits for the page's own work, so that exporting starts none, and Cancel stops all there is.
  let exporting = null; // the card's name, until its dialog is filled
  function fillExport() {
    if (exporting === null) return;
    const stopped = root.dataset.progress === "stopped";
    const children = stopped ? "The work has stopped. Resume it to export its result." : "Waiting for the result…";
    setProps("export-dialog", { children });
    if (stopped || root.dataset.busy === "true") return;
    setProps("exporting", { data: { address: here(), base: location.href, card: exporting, time: Date.now() } });
    exporting = null;
  }
  addEventListener("spikelens-rest", fillExport);

  Object.assign(buttons, {
    dismiss: dismissWelcome,
    leave: leaveTour,
    controls: () => root.toggleAttribute("data-controls"),
    theme() {
      const key = "mantine-color-scheme-value";
      const scheme = root.dataset.mantineColorScheme === "dark" ? "light" : "dark";
      localStorage.setItem(key, scheme);
      // Mantine follows this key through storage events, which a tab does not get for its own writes.
      dispatchEvent(new StorageEvent("storage", { key, newValue: scheme, storageArea: localStorage }));
    },
    save() {
      const title = document.querySelector(".card h2")?.textContent ?? "";
      setProps("saving", { data: { address: here(), title, time: Date.now() } });
    },
    rows(button) {
      const { card } = button.closest("[data-card]").dataset;
      const rows = dash_ag_grid.getApi({ grid: card }).getSelectedRows().map(({ row }) => Number(row));
      if (rows.length) act({ type: "rows", card, button: button.textContent, rows });
    },
    export(button) {
      const { card } = button.closest("[data-card]").dataset;
      exporting = card;
      setProps("export-dialog", { opened: true });
      fillExport();
    },
    numbers: (button) => act({ type: "numbers", card: button.closest("[data-card]").dataset.card }),
    skip: () => document.querySelector("main").focus(),
    async image(button) {
      const figure = await (await fetch(button.dataset.source)).json();
      const { width, height } = figure.layout;
      const scale = button.value === "png" ? 3 : 1;
      Plotly.downloadImage(figure, { format: button.value, filename: button.dataset.name, width, height, scale });
    },
    async copy(button) {
      const text = button.closest("section").querySelector("pre");
      getSelection().selectAllChildren(text);
      // Browsers offer the clipboard on localhost and over TLS only; elsewhere the text is left selected.
      await navigator.clipboard?.writeText(text.textContent);
    },
  });

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-present]")) return;
    dismissWelcome();
    root.requestFullscreen?.().catch(() => {}); // refused in some frames; the tour still fills the window
  });

  document.addEventListener("keydown", (event) => {
    const busyWithKeys = event.target.closest("input, textarea, [role=slider], [role=dialog], .ag-root, .graph:focus-visible");
    if (root.dataset.presenting !== "true" || busyWithKeys || event.altKey || event.metaKey) return;
    const type = { ArrowRight: "next", PageDown: "next", ArrowLeft: "previous", PageUp: "previous" }[event.key];
    if (type) act({ type });
    else if (event.key === "Escape") leaveTour();
    else return;
    event.preventDefault();
  });
})();
