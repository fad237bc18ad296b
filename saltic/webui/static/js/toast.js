// A short message over the page, which may offer to undo a correction.

import { refresh } from "./live.js";
import { call, root } from "./server.js";

const SHOWN_MS = 8000;
const box = document.getElementById("toast");
let timer;

export function toast(text, correction) {
  box.replaceChildren(text);
  if (correction) {
    const undo = Object.assign(document.createElement("button"), { textContent: "Undo" });
    undo.addEventListener("click", () =>
      call(`${root}/api/corrections/${correction}`, { method: "DELETE" }).then(
        () => conclude("Undone"),
        (error) => toast(error.message),
      ),
    );
    box.append(undo);
  }
  clearTimeout(timer);
  timer = setTimeout(() => box.matches(":hover, :focus-within") || box.replaceChildren(), SHOWN_MS);
}

/** Show the effect of a change, here or on the page `then`, with a message. */
export async function conclude(text, { correction, then } = {}) {
  sessionStorage.changed = Date.now();
  if (!then && document.querySelector("[data-live]")) {
    await refresh();
    if (text) toast(text, correction);
    return;
  }
  if (text) sessionStorage.toast = JSON.stringify([text, correction]);
  if (then && then !== "reload") location.assign(then);
  else location.reload();
}

if (sessionStorage.toast) {
  toast(...JSON.parse(sessionStorage.toast));
  sessionStorage.removeItem("toast");
}
