// The search box, which finds a page by its name and by the questions that it answers.
(() => {
  const MOST_FOUND = 6;
  const FILLERS = new Set("a an and are be by can do does for from how i in is it its me my of on or show the there to what which with".split(" "));
  const inOurWords = (text) => text.toLowerCase().replace(/\b(neuron|cell)s?\b/g, "units").replace(/behavior/g, "behaviour");
  const wordsOf = (text) => (inOurWords(text).match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLERS.has(word));
  const stem = (word) => word.replace(/(?<=...)(ing|able|ed|es|e|s)$/, "").slice(0, 6);
  const holds = (text, wanted) => wordsOf(text).some((word) => word.startsWith(wanted));
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // A word counts for more the fewer pages have it, and more again in a page's name.
  function search(query) {
    const pages = [...document.querySelectorAll("#tabs a")].map((tab) => {
      const place = [...new Set([tab.parentElement.ariaLabel, tab.textContent])].join(" › ");
      return { tab, place, name: `${place} ${tab.dataset.page}`, questions: tab.dataset.questions.split("\n") };
    });
    const weights = wordsOf(query).map(stem).map((word) => {
      const having = pages.filter(({ name, tab }) => holds(`${name} ${tab.dataset.questions}`, word));
      return [word, Math.log(1 + pages.length / (having.length || 1))];
    });
    const score = (text) => weights.reduce((sum, [word, weight]) => sum + weight * holds(text, word), 0);
    for (const page of pages) {
      page.question = page.questions.reduce((best, other) => (score(other) > score(best) ? other : best));
      page.score = score(`${page.name} ${page.tab.dataset.questions}`) + (score(page.question) + score(page.name) + score(page.tab.dataset.page)) / 2;
    }
    return pages.filter((page) => page.score > 0).sort((a, b) => b.score - a.score).slice(0, MOST_FOUND);
  }

  function show(query) {
    const links = search(query).map(({ tab, place, question }) => {
      const link = element("a", { href: tab.getAttribute("href") });
      link.append(element("b", { textContent: place }), element("small", { textContent: question }));
      return link;
    });
    const none = element("p", { textContent: "No page matches. Try other words." });
    document.getElementById("found").replaceChildren(...(links.length || !query.trim() ? links : [none]));
  }

  function close() {
    show("");
    document.getElementById("question").value = "";
  }

  document.addEventListener("input", ({ target }) => target.id === "question" && show(target.value));
  // On the window, so that a clicked link is followed before it is removed.
  addEventListener("click", ({ target }) => {
    if (target.id !== "question" && document.getElementById("found")?.hasChildNodes()) close();
  });
  document.addEventListener("keydown", (event) => {
    const stops = [...document.querySelectorAll("#question, #found a")];
    const at = stops.indexOf(event.target);
    if (event.key === "/" && !event.target.closest("input, textarea")) stops[0].focus();
    else if (at < 0) return;
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Escape") (close(), stops[0].focus());
    else if (event.key === "Enter") (stops[at || 1]?.click(), document.querySelector("main").focus());
    else return;
    event.preventDefault();
  });
})();
