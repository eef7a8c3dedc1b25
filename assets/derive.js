// The dialog that makes a label from other columns. Its button is in dashboard/components/derive.py.
addEventListener("load", () => {
  const RULES = {
    previous: "Value on a previous trial",
    cross: "Two columns crossed",
    merge: "Classes merged",
    difference: "Difference of two columns",
  };

  // Children that are strings become text, so names from the data are never read as markup.
  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }
  const labelled = (title, input) => element("label", {}, element("span", {}, title), input);
  const choice = (name, values, first = 0) =>
    element("select", { name, required: true }, ...values.map((each, i) => new Option(each, each, false, i === first)));

  // Each rule's inputs, the rule that they stand for, and a name to suggest.
  const FORMS = {
    previous({ columns }) {
      const column = choice("column", columns.map(({ name }) => name));
      const lag = element("input", { name: "lag", type: "number", min: 1, step: 1, value: 1, required: true });
      return {
        inputs: [labelled("Column", column), labelled("Trials back", lag)],
        rule: () => ({ previous: column.value, ...(lag.valueAsNumber > 1 && { lag: lag.valueAsNumber }) }),
        name: () => (lag.valueAsNumber > 1 ? `${lag.value}_back_${column.value}` : `previous_${column.value}`),
      };
    },
    cross({ columns }) {
      const names = columns.filter(({ values }) => values).map(({ name }) => name);
      const [first, second] = [choice("column", names), choice("second", names, 1)];
      return {
        inputs: [labelled("Column", first), labelled("Crossed with", second)],
        rule: () => ({ cross: [first.value, second.value] }),
        name: () => `${first.value}_and_${second.value}`,
      };
    },
    merge({ columns }) {
      const mergeable = columns.filter(({ values }) => values);
      const column = choice("column", mergeable.map(({ name }) => name));
      const boxes = element("div", { className: "values" });
      column.oninput = () => {
        const values = mergeable[column.selectedIndex]?.values ?? [];
        const box = (value) => element("input", { value, title: value, placeholder: "left out" });
        boxes.replaceChildren(...values.map((value) => labelled(value, box(value))));
      };
      column.oninput();
      const rule = () => {
        const named = [...boxes.querySelectorAll("input")].filter((box) => box.value.trim());
        const into = new Map(named.map((box) => [box.value.trim(), []]));
        for (const box of named) into.get(box.value.trim()).push(box.title);
        return { merge: column.value, into: Object.fromEntries(into) };
      };
      const hint = element("p", {}, "Give values the same name to merge them. Clear a name to leave its trials out.");
      return { inputs: [labelled("Column", column), hint, boxes], rule, name: () => `merged_${column.value}` };
    },
    difference({ columns, events }) {
      const names = [...columns.filter(({ numeric }) => numeric).map(({ name }) => name), ...events];
      const [first, second] = [choice("column", names), choice("second", names, 1)];
      const unit = () => (events.includes(first.value) && events.includes(second.value) ? "_ms" : "");
      return {
        inputs: [labelled("Column", first), labelled("Minus", second)],
        rule: () => ({ difference: [first.value, second.value] }),
        name: () => `${first.value}_minus_${second.value}${unit()}`,
      };
    },
  };

  const rulesOf = (made) => Object.fromEntries(made.map(({ name, rule }) => [name, rule]));

  // The new label is chosen in the same step, so Back undoes both.
  function add(made, name, rule) {
    const [page, query] = spikelens.here().split("?");
    const fields = new URLSearchParams(query);
    fields.set("derive", JSON.stringify({ ...rulesOf(made), [name]: rule }));
    fields.set("label", JSON.stringify(name));
    for (const outdated of ["classes", "split"]) fields.delete(outdated);
    spikelens.go(`${page}?${fields}`);
  }

  function listed(made, dialog) {
    const items = made.map((each) => {
      const needed = made.find(({ reads }) => reads.includes(each.name));
      const remove = element("button", { type: "button", ariaLabel: `Remove ${each.name}` }, "Remove");
      Object.assign(remove, { disabled: Boolean(needed), title: needed ? `${needed.name} is made from it.` : "" });
      remove.onclick = () => {
        const others = made.filter((other) => other !== each);
        spikelens.act({ type: "set", name: "derive", value: others.length ? JSON.stringify(rulesOf(others)) : null });
        dialog.close();
      };
      return element("li", {}, element("span", {}, element("b", {}, each.name), `: ${each.words}`), remove);
    });
    return element("ul", { hidden: !items.length }, ...items);
  }

  function open(button) {
    const shown = JSON.parse(button.dataset.shown);
    const dialog = element("dialog", { id: "derive", role: "dialog", ariaLabel: "New label" });
    const kinds = Object.keys(RULES).filter((kind) => kind !== "previous" || shown.ordered);
    const kind = element("select", { name: "rule" }, ...kinds.map((each) => new Option(RULES[each], each)));
    const inputs = element("div");
    const name = element("input", { name: "label", autocomplete: "off" });
    const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
    const footer = element("footer", {}, cancel, element("button", { className: "main" }, "Add label"));
    const form = element("form", {}, labelled("Rule", kind), inputs, labelled("Name", name), footer);
    const taken = [...shown.columns.map((column) => column.name), ...shown.events, "trial"];
    const chosenName = () => name.value.trim() || name.placeholder;
    let current;
    kind.oninput = () => {
      current = FORMS[kind.value](shown);
      inputs.replaceChildren(...current.inputs);
    };
    form.oninput = () => {
      name.placeholder = current.name();
      const isTaken = taken.some((each) => each.toLowerCase() === chosenName().toLowerCase());
      name.setCustomValidity(isTaken ? "There is already a column of this name." : "");
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      add(shown.made, chosenName(), current.rule());
      dialog.close();
    };
    kind.oninput();
    form.oninput();
    dialog.append(element("h2", {}, "New label"), form, listed(shown.made, dialog));
    dialog.onclose = () => dialog.remove();
    document.body.append(dialog);
    dialog.showModal();
  }

  spikelens.buttons.derive = open;
});
