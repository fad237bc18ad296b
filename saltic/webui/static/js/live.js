// Keeping a page true. Parts marked data-live are fetched again after a change, and all the while
// that one of them is data-busy. Parts marked data-load are fetched when they come near the screen.

import { load } from "./server.js";

const QUICKEST_MS = 700;
const SLOWEST_MS = 4000;
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let timer;
let pause = QUICKEST_MS;
let turn = 0;

export async function refresh() {
  const mine = ++turn;
  const [page, error] = await load(location.href).then((page) => [page], (error) => [null, error]);
  if (mine !== turn) return;
  showContact(error);
  pause = Math.min(1.4 * pause, SLOWEST_MS);
  for (const [id, before] of page ? sent : []) {
    const fresh = page.getElementById(id);
    if (!fresh || fresh.outerHTML === before) continue;
    const old = document.getElementById(id);
    if (old.matches("[data-busy]:active")) continue; // a click is under way, and would be lost
    sent.set(id, fresh.outerHTML);
    replace(old, fresh);
    if (fresh.dataset.load) nearing.observe(fresh);
    pause = QUICKEST_MS;
  }
  document.dispatchEvent(new Event("refreshed"));
  watch();
}

/** A page that cannot be fetched again says so, and stops claiming that anything is running. */
function showContact(error) {
  document.body.classList.toggle("out-of-touch", Boolean(error));
  document.getElementById("out-of-touch")?.remove();
  if (!error) return;
  const cause = error.status === 401 ? "Your sign-in has ended. Reload the page to sign in again." : error.message;
  const textContent = `This page may be out of date. ${cause}`;
  const notice = Object.assign(document.createElement("p"), { id: "out-of-touch", className: "notice bad", textContent });
  document.getElementById("main").prepend(notice);
}

/** The keyboard stays where it was, or as near as the new part allows. */
function replace(old, fresh) {
  const place = [...old.querySelectorAll("a, button")].indexOf(document.activeElement);
  old.replaceWith(fresh);
  const controls = [...fresh.querySelectorAll("a, button")];
  if (place >= 0) (controls[place] ?? controls.at(-1))?.focus({ preventScroll: true });
}

function watch() {
  clearTimeout(timer);
  if (!document.hidden && document.querySelector("[data-busy]")) timer = setTimeout(refresh, pause);
}
document.addEventListener("visibilitychange", watch);
watch();

const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearing.unobserve(target);
      load(target.dataset.load).then(
        (part) => {
          target.replaceChildren(part);
          document.dispatchEvent(new Event("loaded"));
        },
        (error) => target.replaceChildren(error.message),
      );
    }
  },
  { rootMargin: "600px" },
);
for (const part of document.querySelectorAll("[data-load]")) {
  const fold = part.closest("details");
  if (fold) fold.addEventListener("toggle", () => nearing.observe(part), { once: true });
  else nearing.observe(part);
}
