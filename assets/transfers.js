// The export dialog, and downloads. The server's half is dashboard/exports/dialog.py.
(() => {
  const { buttons, here, setProps } = window.spikelens;
  const { ask, json, say, complain } = window.spikelensAsking;
  const root = document.documentElement;
  const STYLE = "spikelens-figure-style";
  const choices = () => [...document.querySelectorAll("#export .style select")];
  const style = () => Object.fromEntries(choices().map(({ name, value }) => [name, value]));
  const styled = (address) => `${address}&${new URLSearchParams(style())}`;

  // The dialog waits for the page's own work, so that exporting starts none, and Cancel stops all there is.
  let exporting = null; // the card's name, until its dialog is filled
  let fillings = 0;
  async function fillExport() {
    if (exporting === null) return;
    const filling = ++fillings;
    const stopped = root.dataset.progress === "stopped";
    setProps("export-dialog", { children: stopped ? "The work has stopped. Resume it to export its result." : "Waiting for the result…" });
    if (stopped || root.dataset.busy === "true") return;
    const query = new URLSearchParams({ address: here(), base: location.origin + location.pathname, card: exporting });
    exporting = null;
    const children = await json(`export/dialog?${query}`).catch((error) => error.message);
    if (filling !== fillings) return;
    ReactDOM.flushSync(() => setProps("export-dialog", { children }));
  }
  addEventListener("spikelens-rest", fillExport);

  // The dialog's content appears some frames after it is set.
  document.addEventListener("animationstart", ({ target }) => {
    if (!target.matches("#export .preview")) return;
    const kept = JSON.parse(localStorage.getItem(STYLE) ?? "{}");
    for (const choice of choices()) {
      if ([...choice.options].some(({ value }) => value === kept[choice.name])) choice.value = kept[choice.name];
    }
    preview();
  });
  document.addEventListener("change", ({ target }) => {
    if (!target.matches("#export .style select")) return;
    localStorage.setItem(STYLE, JSON.stringify(style()));
    preview();
  });

  async function preview() {
    const image = document.querySelector("#export .preview");
    const address = styled(image.dataset.source);
    try {
      const svg = await window.spikelensPrinting.svg(await json(address));
      if (address === styled(image.dataset.source)) image.src = window.spikelensPrinting.asAddress(svg);
    } catch (error) {
      complain(error);
    }
  }

  // The server writes a name that is not plain ASCII a second time, encoded.
  function nameIn(headers) {
    const disposition = headers.get("Content-Disposition");
    const [, encoded] = disposition.match(/filename\*=UTF-8''([^;]+)/) ?? [];
    return encoded ? decodeURIComponent(encoded) : disposition.match(/filename="?([^"]+)/)[1];
  }

  // `make` gets a signal for Cancel, and gives a file's name and content.
  async function download(button, make) {
    if (button.ariaBusy) return;
    const stop = new AbortController();
    button.ariaBusy = "true";
    say("Preparing the download…", { lasting: true, offer: ["Cancel", () => stop.abort()] });
    try {
      const [name, content] = await make({ signal: stop.signal });
      const href = URL.createObjectURL(content);
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
      say(`Downloading “${name}”.`);
    } catch (error) {
      complain(error);
    }
    setTimeout(() => (button.ariaBusy = null), 500); // a double click makes one file
  }

  async function served(address, options) {
    const { content, headers } = await ask(address, null, options);
    return [nameIn(headers), content];
  }

  Object.assign(buttons, {
    export(button) {
      exporting = button.closest("[data-card]").dataset.card;
      setProps("export-dialog", { opened: true });
      fillExport();
    },
    download: (button) => download(button, (options) => served(button.value, options)),
    pdf: (button) => download(button, (options) => served(styled(button.value), options)),
    image: (button) =>
      download(button, async (options) => {
        const sheet = await json(styled(button.dataset.source), null, options);
        return [`${button.dataset.name}.${button.value}`, new Blob([await window.spikelensPrinting[button.value](sheet)])];
      }),
    async copy(button) {
      const text = button.closest("section").querySelector("pre");
      getSelection().selectAllChildren(text);
      try {
        await navigator.clipboard.writeText(text.textContent);
        say("Copied.");
      } catch {
        say("The text is selected: copy it with Ctrl-C or ⌘C."); // browsers offer the clipboard on localhost and over TLS only
      }
    },
  });
})();
