// Putting a page right after Back. A browser either thaws the page as it was left, with the next
// search still typed in it, or loads it anew and forgets where the keyboard was.

const [navigation] = performance.getEntriesByType("navigation");
let awaited; // what should get the focus, which may be in a part that is yet to be loaded

/** Call after any change to the collection, so that Back shows no page from before it. */
export function noteChange() {
  sessionStorage.changed = Date.now();
}

/** A selector and a position among its matches, which find the element on a fresh page. */
function describe(element) {
  const control = element.closest(".menu")?.querySelector("summary") ?? element;
  const picture = control.matches("a:has(img)") && control.getAttribute("href").match(/^[^?]*\/pictures\/\w+/)?.[0];
  const selector = control.id ? `#${CSS.escape(control.id)}` : picture ? `a[href^="${picture}"]` : control.localName;
  return [selector, [...document.querySelectorAll(selector)].indexOf(control)];
}

/** What is pressed in a dialog does not count, so the button that opened it gets the focus. */
function rememberFocus() {
  const focused = document.activeElement;
  if (!focused.closest("dialog")) history.replaceState({ ...history.state, focus: describe(focused) }, "");
}

function restoreFocus() {
  if (awaited) document.querySelectorAll(awaited[0])[awaited[1]]?.focus({ preventScroll: true });
}

/** A form that asks for a page shows what was asked for this one. */
function resetQueries() {
  for (const form of document.querySelectorAll("form[data-query]")) form.reset();
}

for (const type of ["click", "submit"]) document.addEventListener(type, rememberFocus, { capture: true });
document.addEventListener("focusin", () => (awaited = null));
document.addEventListener("loaded", restoreFocus);
document.getElementById("sign-out")?.addEventListener("submit", noteChange);

addEventListener("pageshow", ({ persisted }) => {
  const seen = history.state?.seen;
  history.replaceState({ ...history.state, seen: Date.now() }, "");
  const returned = persisted || navigation?.type === "back_forward";
  if (returned && seen < Number(sessionStorage.changed)) return location.reload();
  if (persisted) resetQueries();
  awaited = history.state.focus;
  restoreFocus();
});
