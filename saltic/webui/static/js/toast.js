// A short message over the page, which may offer to undo a change.

import { noteChange } from "./going_back.js";
import { refresh } from "./live.js";
import { call } from "./server.js";

const SHOWN_MS = 8000;
const box = document.getElementById("toast");
let timer;

/** `undo` is the request that takes the change back: a `url`, and any `body` to POST to it. */
export function toast(text, undo) {
  box.replaceChildren(text);
  if (undo) {
    const button = Object.assign(document.createElement("button"), { textContent: "Undo" });
    button.addEventListener("click", () =>
      call(undo.url, { method: undo.body ? "POST" : "DELETE", body: undo.body }).then(
        () => conclude("Undone", { then: undo.reloads && "reload" }),
        (error) => toast(error.message),
      ),
    );
    box.append(button);
  }
  clearTimeout(timer);
  timer = setTimeout(() => box.matches(":hover, :focus-within") || box.replaceChildren(), SHOWN_MS);
}

/** Show the effect of a change, here or on the page `then`, with a message. */
export async function conclude(text, { undo, then } = {}) {
  noteChange();
  // Results that were loaded by scrolling are only made true by a reload.
  if (!then && document.querySelector("[data-live]") && !document.getElementById("results")) {
    await refresh();
    if (text) toast(text, undo);
    return;
  }
  if (text) sessionStorage.toast = JSON.stringify([text, undo]);
  if (then && then !== "reload") location.assign(then);
  else location.reload();
}

addEventListener("pagehide", () => box.replaceChildren());

if (sessionStorage.toast) {
  toast(...JSON.parse(sessionStorage.toast));
  sessionStorage.removeItem("toast");
}
