// Asking the server, and saying what came of it. Every failure is an Error whose message is for the reader.
(() => {
  const NO_ANSWER = "The server does not answer. Check the connection and that it runs, then try again.";
  const NEW_TOKEN = "The server asks for its token again. Sign in from another tab, or reload this one, then try again.";
  const SHOWN_MS = 15000;
  let offered = null;
  let closing = null;

  async function ask(address, message, options = {}) {
    const sent = message && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(message) };
    let response, content;
    try {
      response = await fetch(address, { ...sent, ...options });
      content = await response.blob();
    } catch {
      throw new Error(options.signal?.aborted ? "Cancelled." : NO_ANSWER);
    }
    if (response.ok) return { content, headers: response.headers };
    if (response.status === 401) throw new Error(NEW_TOKEN);
    if (content.type.startsWith("text/plain")) throw new Error(await content.text());
    throw new Error(`The server failed with status ${response.status}. Its log says why.`);
  }

  const json = async (...given) => JSON.parse(await (await ask(...given)).content.text());

  // `offer` is a button's text and what it does. A notice that lasts stays until it is dismissed or replaced.
  function say(sentence, { offer = null, problem = false, lasting = problem } = {}) {
    const notice = document.getElementById("notice");
    notice.classList.toggle("problem", problem);
    notice.querySelector("span").textContent = sentence;
    Object.assign(notice.querySelector("[data-action=offer]"), { hidden: !offer, textContent: offer?.[0], ariaLabel: offer?.[0] });
    offered = offer?.[1];
    clearTimeout(closing);
    if (sentence && !lasting) closing = setTimeout(() => say(""), SHOWN_MS);
  }

  const complain = (error) => say(error.message, { problem: true });

  const buttons = {
    "close-notice": () => say(""),
    offer() {
      const action = offered;
      say("");
      action?.();
    },
  };
  window.spikelensAsking = { ask, json, say, complain, buttons };
})();
