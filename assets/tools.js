// What the browser does on its own: the theme, a card's buttons and the keys of a tour.
// The actions that go to the server are defined in dashboard/controller/messages.py.
(() => {
  const { act, buttons } = window.spikelens;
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
    rows(button) {
      const { card } = button.closest("[data-card]").dataset;
      const rows = dash_ag_grid.getApi({ grid: card }).getSelectedRows().map(({ row }) => Number(row));
      if (rows.length) act({ type: "rows", card, button: button.textContent, rows });
    },
    numbers: (button) => act({ type: "numbers", card: button.closest("[data-card]").dataset.card }),
    skip: () => document.querySelector("main").focus(),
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
