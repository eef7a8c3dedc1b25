// Saving a view, and editing tours. The messages are defined in dashboard/library/edits.py.
(() => {
  const { buttons, here, setProps } = window.spikelens;
  const { json, say, complain } = window.spikelensAsking;
  const PAUSE_MS = 600; // in typing, after which a caption is saved
  const DOUBLE_CLICK_MS = 500;
  const drafts = new Map(); // text that the server has not confirmed, by its field's `data-edit`
  const byId = (id) => document.getElementById(id);
  const fields = () => [...document.querySelectorAll("#library textarea")];
  const fieldFor = (target) => fields().find((field) => field.dataset.edit === target);

  // One edit at a time, so that a caption is stored before the move that follows it.
  let queue = Promise.resolve();
  const inTurn = (work) => (queue = queue.then(work).catch(complain));

  function announce({ sentence, undo }) {
    say(sentence, { offer: undo.length ? ["Undo", () => change(undo, true)] : null });
  }

  function change(edits, isUndo = false) {
    inTurn(async () => {
      try {
        const done = await json("library/edit", { edits });
        announce(isUndo ? { sentence: `Undone. ${done.sentence}`, undo: [] } : done);
      } catch (error) {
        say(error.message, { problem: true, offer: isUndo ? ["Undo", () => change(edits, true)] : null });
      }
      await redraw();
    });
  }

  async function redraw() {
    const children = byId("library") && (await json("library/content").catch(() => null));
    if (!children || !byId("library")) return;
    const { dataset, selectionStart, selectionEnd, ariaLabel } = document.activeElement;
    const focused = dataset.edit && subjectOf(dataset.edit) + ariaLabel;
    ReactDOM.flushSync(() => setProps("library", { children }));
    for (const field of fields()) {
      field.value = drafts.get(field.dataset.edit) ?? field.dataset.saved;
      field.ariaInvalid = drafts.has(field.dataset.edit) && field.value !== field.dataset.saved ? "true" : null;
    }
    const again = [...document.querySelectorAll("#library [data-edit]")].find((each) => subjectOf(each.dataset.edit) + each.ariaLabel === focused);
    again?.focus();
    again?.setSelectionRange?.(selectionStart, selectionEnd);
  }

  function subjectOf(edit) {
    const { of, step } = JSON.parse(edit);
    return `${of} ${step}`;
  }

  function saveDraft(target) {
    inTurn(async () => {
      const text = drafts.get(target);
      if (text === undefined) return;
      const edit = { ...JSON.parse(target), text, was: fieldFor(target)?.dataset.saved };
      try {
        announce(await json("library/edit", { edits: [edit] }));
      } catch (error) {
        fieldFor(target)?.setAttribute("aria-invalid", "true");
        return say(`Your text is not saved. ${error.message}`, { problem: true, offer: ["Try again", () => saveDraft(target)] });
      }
      if (drafts.get(target) === text) drafts.delete(target);
      fieldFor(target)?.setAttribute("data-saved", text);
      fieldFor(target)?.removeAttribute("aria-invalid");
      if (edit.type !== "rename") return;
      for (const option of document.querySelectorAll("#library option")) if (option.value === edit.of) option.text = text;
    });
  }

  let pause = null;
  const onField = (type, handle) =>
    document.addEventListener(type, (event) => event.target.matches?.("#library textarea") && handle(event.target, event));
  onField("input", ({ dataset: { edit: target }, value }) => {
    drafts.set(target, value);
    clearTimeout(pause);
    if (JSON.parse(target).type === "caption") pause = setTimeout(() => saveDraft(target), PAUSE_MS);
  });
  onField("focusout", (field) => saveDraft(field.dataset.edit));
  onField("keydown", (field, event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    saveDraft(field.dataset.edit);
  });
  addEventListener("beforeunload", (event) => {
    if (!drafts.size) return;
    for (const target of drafts.keys()) saveDraft(target);
    event.preventDefault();
  });

  // By the second click of a double click, another item's button may have moved under the pointer.
  let last = null;
  function dropSecondClick(event) {
    if (!event.detail || !event.target.closest("[data-action=edit]")) return;
    const near = last && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < 5;
    if (near && (event.detail > 1 || event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS)) event.stopPropagation();
    last = event;
  }
  addEventListener("click", dropSecondClick, true);

  let saving = null; // the id and address of the view in the dialog
  let isSending = false;
  async function save() {
    if (!saving || isSending) return;
    const [name, caption, tour] = ["name", "caption", "tour"].map((part) => byId(`save-${part}`).value);
    isSending = true;
    setProps("save-outcome", { children: "Saving…" });
    try {
      announce(await json("library/save", { ...saving, name, caption, tour }));
      saving = null;
      setProps("save-dialog", { opened: false });
    } catch (error) {
      setProps("save-outcome", { children: error.message });
    }
    isSending = false;
  }
  document.addEventListener("click", (event) => event.target.closest("#save-confirm") && save());

  Object.assign(buttons, {
    edit(button) {
      const tour = button.closest("li")?.querySelector("select")?.value;
      change([{ ...JSON.parse(button.dataset.edit), tour }]);
    },
    async save() {
      saving = { id: Math.random().toString(36).slice(2), address: here() };
      setProps("save-name", { value: document.querySelector(".card h2")?.textContent ?? "" });
      setProps("save-caption", { value: "" });
      setProps("save-outcome", { children: "" });
      setProps("save-dialog", { opened: true });
      try {
        setProps("save-tour", { data: await json("library/tour-names") });
      } catch (error) {
        setProps("save-outcome", { children: error.message });
      }
    },
  });
})();
