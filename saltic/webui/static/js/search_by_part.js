// Searching by a part of a picture: a box that is dragged over it, or a thing that is clicked.

import { toast } from "./toast.js";

const MIN_DRAG_PX = 8;

const frame = document.querySelector(".view .frame");
const button = () => document.getElementById("search-part");
const overlay = () => document.getElementById("overlay"); // both are replaced when the page refreshes
let drag = null;

/** Where a pointer is, as shares of the picture's width and height. */
function place({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(overlay().getScreenCTM().inverse());
  const { width, height } = overlay().viewBox.baseVal;
  return [x / width, y / height];
}

const clamped = (shares) => shares.map((share) => Math.min(Math.max(share, 0), 1));

function choose(on) {
  frame.classList.toggle("choosing", on);
  button().setAttribute("aria-pressed", on);
  drag?.box?.remove();
  drag = null;
}

function search(shares) {
  const url = new URL(button().dataset.search, location.href);
  url.searchParams.set("q", `${url.searchParams.get("q")}@${shares.map((share) => share.toFixed(2))}`);
  choose(false);
  location.assign(url);
}

function start(event) {
  // A finger that is put on the picture scrolls the page, unless the button was pressed first.
  if (event.button || !(event.pointerType === "mouse" || frame.matches(".choosing"))) return;
  const isOnRegion = frame.matches(".all-regions") && event.target.matches(".regions path");
  drag = { event, from: place(event), clickSearches: isOnRegion || frame.matches(".choosing") };
  frame.setPointerCapture(event.pointerId);
}

function move(event) {
  if (!drag) return;
  const moved = Math.hypot(event.clientX - drag.event.clientX, event.clientY - drag.event.clientY);
  if (!drag.box && moved < MIN_DRAG_PX) return;
  drag.box ??= overlay().appendChild(document.createElementNS(overlay().namespaceURI, "path"));
  const { width, height } = overlay().viewBox.baseVal;
  const [x0, y0, x1, y1] = clamped([...drag.from, ...place(event)]);
  drag.box.setAttribute("class", "part");
  drag.box.setAttribute("d", `M${x0 * width},${y0 * height}H${x1 * width}V${y1 * height}H${x0 * width}Z`);
}

function finish(event) {
  if (drag?.box) search(clamped([...drag.from, ...place(event)]));
  else if (drag?.clickSearches && drag.from.every((share) => share >= 0 && share <= 1)) search(drag.from);
  drag = null;
}

function cancel(event) {
  if (event.key !== "Escape" || !(drag || frame.matches(".choosing"))) return;
  event.stopPropagation(); // or Escape would also leave the page
  choose(false);
}

if (button()) {
  frame.classList.add("searchable");
  frame.addEventListener("pointerdown", start);
  frame.addEventListener("pointermove", move);
  frame.addEventListener("pointerup", finish);
  frame.addEventListener("pointercancel", () => choose(false));
  addEventListener("keydown", cancel, { capture: true });
  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#search-part")) return;
    choose(!frame.matches(".choosing"));
    toast(frame.matches(".choosing") ? "Drag a box on the picture, or click a thing." : "");
  });
}
