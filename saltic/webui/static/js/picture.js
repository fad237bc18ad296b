// The picture page: regions under the pointer, and stepping through results.

import { onShortcut } from "./keyboard.js";

function light({ target }) {
  const name = target.closest?.("[data-region]")?.dataset.region;
  for (const each of document.querySelectorAll("[data-region]")) {
    each.classList.toggle("lit", each.dataset.region === name);
  }
}

function showRegions() {
  const on = Boolean(sessionStorage.regions);
  document.querySelector(".view .frame").classList.toggle("all-regions", on);
  document.getElementById("show-regions")?.setAttribute("aria-pressed", on);
}

/** A step replaces the page in the history, so that Back always leads to the results. */
function follow(event) {
  const control = event.target.closest("[rel=prev], [rel=next], #back, #show-regions");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (control.id === "show-regions") {
    sessionStorage.regions = sessionStorage.regions ? "" : "on";
    showRegions();
  } else if (control.rel) {
    sessionStorage.stepped = fromResults ? "from results" : "";
    location.replace(control.href);
  } else if (fromResults) {
    history.back();
  } else {
    return;
  }
  event.preventDefault();
}

const KEYS = { ArrowLeft: "[rel=prev]", ArrowRight: "[rel=next]", Escape: "#back", r: "#show-regions", R: "#show-regions", b: "#search-part", B: "#search-part" };
const back = document.getElementById("back");
const referrer = document.referrer && new URL(document.referrer);
const fromResults =
  history.length > 1 && back && referrer && (referrer.pathname === back.pathname || Boolean(sessionStorage.stepped));
sessionStorage.removeItem("stepped");

if (document.querySelector(".regions")) {
  document.addEventListener("pointerover", light);
  document.addEventListener("focusin", light);
}

if (document.querySelector(".picture")) {
  showRegions();
  document.addEventListener("refreshed", showRegions);
  document.addEventListener("click", follow);
  onShortcut(({ key }) => KEYS[key] && document.querySelector(KEYS[key])?.click());
}
