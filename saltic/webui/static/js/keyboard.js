// Which key presses the page's shortcuts may take.

const FIELDS = "input:not([type=checkbox], [type=radio]), select, textarea";

/** A key belongs first to the browser, to a field that is typed in, and to whatever is open. */
function isShortcut({ target, altKey, ctrlKey, metaKey, key, repeat }) {
  if (repeat && key === "Escape") return false; // it is still held from closing something
  const isTyped = key.length === 1 && altKey && ctrlKey; // AltGr, as Windows reports it
  if (((altKey || ctrlKey || metaKey) && !isTyped) || target.matches(FIELDS)) return false;
  return !document.querySelector("dialog[open], .menu[open]");
}

/** Shortcuts are heard first, since a menu that Escape has just closed would no longer count. */
export function onShortcut(act) {
  document.addEventListener("keydown", (event) => isShortcut(event) && act(event), { capture: true });
}
