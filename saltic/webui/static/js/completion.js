// Completions under the search box, as an ARIA combobox.

import { onShortcut } from "./keyboard.js";
import { call, root } from "./server.js";

const PAUSE_MS = 80;
const box = document.getElementById("query");
const list = document.getElementById("completions");
let asking, timer;

function show(completions) {
  list.replaceChildren(...completions.map(option));
  list.hidden = !completions.length;
  box.ariaExpanded = String(!list.hidden);
  box.removeAttribute("aria-activedescendant");
}

/** What the completion adds to the typed text is in bold. */
function option(text, number) {
  const known = text.toLowerCase().startsWith(box.value.toLowerCase()) ? box.value.length : 0;
  const words = document.createElement("span");
  words.append(text.slice(0, known), Object.assign(document.createElement("strong"), { textContent: text.slice(known) }));
  const item = Object.assign(document.createElement("li"), { id: `completion-${number}`, role: "option" });
  item.append(words);
  return item;
}

function close() {
  clearTimeout(timer);
  asking?.abort();
  show([]);
}

function suggest() {
  asking?.abort();
  asking = new AbortController();
  call(`${root}/api/complete?${new URLSearchParams({ q: box.value })}`, { signal: asking.signal }).then(
    ({ completions }) => show(completions.filter((text) => text !== box.value)),
    () => {}, // completions are a courtesy, so their failure is no news
  );
}

/** A field's name still needs its value. Anything else is a whole query. */
function take(item) {
  box.value = item.textContent;
  if (box.value.endsWith(":")) suggest();
  else box.form.requestSubmit();
}

function step(by) {
  const items = [...list.children];
  const from = items.findIndex((item) => item.ariaSelected === "true");
  const to = items.at(from < 0 ? Math.min(by, 0) : (from + by) % items.length);
  for (const item of items) item.ariaSelected = String(item === to);
  box.setAttribute("aria-activedescendant", to.id);
}

if (box) {
  box.addEventListener("input", () => {
    clearTimeout(timer);
    asking?.abort(); // its answer would be to what the box no longer holds
    timer = setTimeout(suggest, PAUSE_MS);
  });
  box.addEventListener("blur", close);
  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const chosen = list.querySelector("[aria-selected=true]");
    if (event.key === "ArrowDown") step(1);
    else if (event.key === "ArrowUp") step(-1);
    else if (event.key === "Escape") close();
    else if (event.key === "Enter" && chosen) take(chosen);
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
  list.addEventListener("click", ({ target }) => target.closest("li") && take(target.closest("li")));
  box.form.addEventListener("submit", close);
  onShortcut((event) => {
    if (event.key !== "/") return;
    event.preventDefault();
    box.select();
    box.focus();
  });
}
