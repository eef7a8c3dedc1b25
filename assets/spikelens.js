// The browser's half of the dashboard. It reports what the user did, and applies the server's reply.
// The address is the only state that matters; the rest says what is on screen, so that it is not sent twice.
// Messages, actions and replies are defined in dashboard/controller/messages.py.
(() => {
  const tab = Math.random().toString(36).slice(2);
  const root = document.documentElement;
  const cards = window.spikelensCards;
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);
  // A tab in the background paints no frames, yet must go on asking, or the server drops its work.
  const afterPaint = (work) =>
    new Promise((resolve) => {
      requestAnimationFrame(() => setTimeout(resolve));
      setTimeout(resolve, 250);
    }).then(work);
  const here = () => location.pathname.split("/").pop() + location.search;

  let turn = 0;
  let awaited = null; // the message whose reply is due
  let queue = [];
  let shown = {};
  const controls = {};
  const unmoved = new Set(); // the pickers that do not show their value yet
  let presses = 0;
  let lastDrag = null;
  let dimming = null;
  let onMounted;
  const mounted = new Promise((resolve) => (onMounted = resolve));

  async function send(polling = false) {
    const screen = { shown, room: cards.room(), unseen: cards.unseen() };
    const message = (awaited = { tab, turn: ++turn, address: here(), actions: queue, polling, ...screen });
    queue = [];
    root.dataset.busy = "true";
    if (!polling) dimming ??= setTimeout(() => (root.dataset.waiting = "true"), 300);
    const reply = await exchange(message);
    await Promise.all([mounted, cards.ready]);
    if (message !== awaited) return; // overtaken
    awaited = null;
    dimming = clearTimeout(dimming);
    if (reply.failure) {
      root.dataset.waiting = "true";
      return showProgress("stopped", reply.failure);
    }
    delete root.dataset.waiting;
    onReply(reply, message.actions);
  }

  // A plain request and not a Dash callback, whose two trips through the renderer add a fifth to each change.
  async function exchange(message) {
    try {
      return await window.spikelensAsking.json("exchange", message);
    } catch (error) {
      return { failure: error.message };
    }
  }

  // One change is in flight at a time, so a dragged slider paints as fast as the server answers.
  function act(action) {
    queue = queue.filter((other) => action.type !== "set" || other.name !== action.name);
    queue.push(action);
    if (!awaited || awaited.polling) send();
  }

  function go(address) {
    history.pushState(null, "", address);
    reload();
  }

  function reload() {
    queue = [];
    lastDrag = null;
    send();
  }

  function showProgress(state, text = "", fraction = 0) {
    root.dataset.progress = state;
    document.getElementById("progress-text").textContent = text;
    document.getElementById("progress").style.setProperty("--done", fraction);
  }

  function remember(reply, actions) {
    if (!actions.length) return history.replaceState(null, "", reply.address);
    if (new URL(reply.address, location).href === location.href) return;
    // A slider's whole drag is one step for the Back button.
    const { drag } = actions.at(-1);
    history[drag && drag === lastDrag ? "replaceState" : "pushState"](null, "", reply.address);
    lastDrag = drag;
  }

  function update(reply) {
    moveControls();
    shown = reply.shown;
    for (const [key, control] of Object.entries(reply.controls)) {
      // A picker that the user has moved again keeps its place.
      if (!control.built && queue.some((action) => action.key === key)) continue;
      if (!control.built && !same(controls[key]?.value, control.value)) unmoved.add(key);
      controls[key] = control;
    }
    for (const { key } of queue) if (key) askAgain(controls[key]);
    if (reply.updates.some(([id]) => id === "cards")) cards.clear();
    // Flushed, so that the cards can be measured.
    ReactDOM.flushSync(() => {
      for (const [id, props] of reply.updates) setProps(id, props);
      // A list that gets new options drops a value that is not among them; other pickers can follow the figures.
      if (reply.updates.some(([id]) => id.input)) moveControls();
    });
    cards.show(reply.cards, reply.stale);
    afterPaint(moveControls);
  }

  function moveControls() {
    for (const key of unmoved) {
      const { id, value } = controls[key];
      setProps(id, { [id.switch ? "checked" : "value"]: value });
    }
    unmoved.clear();
  }

  // The server must confirm or correct a picker that the user touched, even if its own value is unchanged.
  const askAgain = (control) => delete shown[`control:${control.of}:basis`];

  // Cards out of view wait for a pause, so that those in view keep up with a slider.
  function rest() {
    const finish = () => {
      if (awaited) return;
      moveControls();
      cards.catchUp();
      root.dataset.busy = "false";
      dispatchEvent(new Event("spikelens-rest"));
    };
    if (cards.isBehind()) setTimeout(finish, 150);
    else afterPaint(finish);
  }

  function mark(reply) {
    root.dataset.bare = reply.bare;
    root.dataset.current = reply.page;
    root.dataset.presenting = reply.presenting;
    for (const link of document.querySelectorAll("[data-page]")) link.href = link.dataset.page + reply.carried;
    for (const entry of document.querySelectorAll("[data-holds]")) {
      entry.ariaCurrent = entry.dataset.holds.split(" ").includes(reply.page) ? "true" : null;
    }
    for (const link of document.querySelectorAll("#tabs a")) {
      link.ariaCurrent = link.dataset.page === reply.page ? "page" : null;
      if (link.ariaCurrent) document.title = `${link.textContent} · Spikelens`;
    }
    // On a narrow screen, the rail and the tabs scroll sideways.
    for (const link of cards.room() ? document.querySelectorAll(":is(#rail, #tabs) a[aria-current]") : []) {
      link.parentElement.scrollLeft = link.offsetLeft - (innerWidth - link.offsetWidth) / 2;
    }
  }

  function onReply(reply, actions) {
    if (reply.address) {
      remember(reply, actions);
      mark(reply);
      update(reply);
    }
    const { text, fraction } = reply.progress ?? {};
    if (reply.cancelled) showProgress("stopped", "Cancelled. What is shown is unfinished, or from earlier settings.");
    else showProgress(reply.progress ? "running" : "none", text && `${text}…`, fraction);
    if (queue.length) send();
    else if (reply.progress) afterPaint(() => awaited || send(true)); // long work waits for its first figure
    else rest();
  }

  function onInput() {
    for (const { prop_id: source, value } of window.dash_clientside.callback_context.triggered) {
      const [id] = splitSource(source);
      const key = id.input ?? id.switch;
      const known = controls[key];
      if (!known || same(known.value, value)) continue;
      known.value = value;
      askAgain(known);
      const drag = known.stops || key === "window" ? `${key} ${presses}` : null;
      act({ type: "set", key, drag, name: key.split(".")[0], value: known.stops?.[value] ?? value });
    }
  }

  function onRow() {
    for (const { prop_id: source, value } of window.dash_clientside.callback_context.triggered) {
      if (!value) continue;
      const [id, prop] = splitSource(source);
      setProps(id, { [prop]: null }); // so that the same click counts again
      if (value.colId !== "ag-Grid-SelectionColumn") cards.clickRow(id.grid, value.rowId);
    }
  }

  // Dash names a trigger as its id in JSON, a dot, and its property.
  function splitSource(source) {
    const dot = source.lastIndexOf(".");
    return [JSON.parse(source.slice(0, dot) || "{}"), source.slice(dot + 1)];
  }

  // A button does what is registered here under its action, or else tells the server.
  const buttons = { resume: reload, ...window.spikelensAsking.buttons };

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    const link = event.target.closest("#shell a[href]:not([download])");
    if (button) {
      const type = button.dataset.action;
      (buttons[type] ?? (() => act({ type })))(button);
    } else if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      go(link.getAttribute("href"));
    }
  });
  addEventListener("pointerdown", () => presses++, true);
  addEventListener("popstate", reload);
  let room = cards.room();
  addEventListener("resize", () => {
    if (room === cards.room() || awaited || root.dataset.progress === "stopped") return;
    room = cards.room();
    send(true);
  });

  // Dash calls this once when the shell is on screen, and then whenever a page asks to go somewhere.
  const onNavigate = (address) => void (address ? go(address) : onMounted());
  window.dash_clientside = { ...window.dash_clientside, spikelens: { onInput, onRow, onNavigate } };
  send();
  window.spikelens = { act, go, buttons, here, setProps };
})();
