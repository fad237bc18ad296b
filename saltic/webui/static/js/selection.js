// Selecting results, to correct, describe or gather them, or to teach from them.

import { onShortcut } from "./keyboard.js";
import { number } from "./numbers.js";

const bar = document.getElementById("selection");
const toggle = document.getElementById("select");
const grid = document.getElementById("results");
const boxes = () => [...grid.querySelectorAll("input")];
let anchor; // where a Shift-click's run starts
let takesAll = false; // every result is selected, whether it has been loaded or not

const everyResult = document.getElementById("select-results");
const confident = () => boxes().filter((box) => !box.matches(".divider ~ .tile *"));

/** With `everyResult`, the `ids` are only those of the results that have been loaded. */
export const selected = () => ({ ids: boxes().flatMap((box) => (box.checked ? [box.value] : [])), everyResult: takesAll });

function setSelecting(on) {
  bar.hidden = !on;
  toggle.ariaPressed = String(on);
  grid.classList.toggle("selecting", on);
  if (!on) for (const box of boxes()) box.checked = false;
  takesAll &&= on;
  const { ids } = selected();
  const count = takesAll ? Number(everyResult.dataset.total) : ids.length;
  if (!count) anchor = undefined;
  document.getElementById("picked-count").value = `${number(count)} selected`;
  for (const button of bar.querySelectorAll("[data-needs-picks]")) button.disabled = !count;
  for (const button of bar.querySelectorAll("[data-needs-ids]")) button.disabled = !count || takesAll;
  bar.dataset.fields = takesAll ? everyResult.dataset.search : "{}";
  for (const form of document.querySelectorAll("[data-for-picks]")) {
    form.dataset.fields = takesAll ? everyResult.dataset.search : JSON.stringify({ ids });
  }
  const cover = document.getElementById("make-cover");
  if (cover) Object.assign(cover, { disabled: count !== 1 }).dataset.fields = JSON.stringify({ cover: ids[0] });
}

function pick(event) {
  const box = event.target.closest(".tile")?.querySelector("input");
  if (!box || (event.target !== box && bar.hidden)) return;
  if (event.target !== box) {
    event.preventDefault();
    box.checked = !box.checked;
  }
  if (event.shiftKey && anchor) {
    const all = boxes();
    const [from, to] = [all.indexOf(anchor), all.indexOf(box)].sort((a, b) => a - b);
    for (const each of all.slice(from, to + 1)) each.checked = box.checked;
  }
  anchor = box;
  takesAll = false;
  setSelecting(true);
}

function selectEveryResult() {
  for (const box of boxes()) box.checked = false;
  for (const box of confident()) box.checked = true;
  takesAll = true;
  setSelecting(true);
}

if (bar && toggle) {
  grid.addEventListener("click", pick);
  toggle.addEventListener("click", () => setSelecting(bar.hidden));
  document.getElementById("unselect").addEventListener("click", () => {
    setSelecting(false);
    toggle.focus({ preventScroll: true });
  });
  document.getElementById("select-all").addEventListener("click", () => {
    for (const box of boxes()) box.checked = true;
    takesAll = false;
    setSelecting(true);
  });
  everyResult?.addEventListener("click", selectEveryResult);
  new MutationObserver(() => takesAll && selectEveryResult()).observe(grid, { childList: true });
  onShortcut(({ key }) => key === "Escape" && setSelecting(false));
  setSelecting(location.hash === "#select");
}
