// Endless scrolling, which finds its place again after Back or a reload.

import { refresh } from "./live.js";
import { load } from "./server.js";
import { toast } from "./toast.js";

const MOST_AT_ONCE = 1000;
const grid = document.getElementById("results");
const count = () => grid.querySelectorAll(".tile").length;
let loading = false;

const nearing = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => extend(target)),
  { rootMargin: "1500px" },
);

async function extend(link, limit) {
  if (loading) return false;
  loading = true;
  try {
    const url = new URL(link.dataset.more, location.href);
    if (limit) url.searchParams.set("limit", limit);
    const tiles = await load(url);
    for (const end of grid.querySelectorAll("[data-end]")) end.remove();
    // A crawl can shift the ranking between two requests.
    const shown = new Set([...grid.querySelectorAll("img")].map((img) => img.getAttribute("src")));
    for (const img of tiles.querySelectorAll("img")) {
      if (shown.has(img.getAttribute("src"))) img.closest(".tile").remove();
    }
    grid.append(tiles);
    document.dispatchEvent(new Event("loaded"));
    watch();
    return true;
  } catch (error) {
    toast(error.message);
    return false;
  } finally {
    loading = false;
  }
}

function watch() {
  nearing.disconnect();
  const link = grid.querySelector("[data-endless]");
  if (link) nearing.observe(link);
}

function remember() {
  history.replaceState({ ...history.state, tiles: count(), scrolled: scrollY }, "");
}

async function restore({ tiles = 0, scrolled = 0 }) {
  let link;
  while (count() < tiles && (link = grid.querySelector("[data-endless]"))) {
    if (!(await extend(link, Math.min(tiles - count(), MOST_AT_ONCE)))) break;
  }
  if (scrolled) scrollTo(0, scrolled);
  watch();
  let timer;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(remember, 150);
  });
}

if (grid) {
  history.scrollRestoration = "manual";
  restore(history.state ?? {});
  grid.addEventListener("click", async (event) => {
    remember();
    const link = event.target.closest("[data-more]");
    if (!link) return;
    event.preventDefault();
    const before = count();
    if (!(await extend(link))) return;
    if (!("endless" in link.dataset)) {
      history.replaceState(history.state, "", link.href);
      refresh(); // the search box and the filters now keep weaker matches too
    }
    const first = grid.querySelectorAll(".tile a")[before];
    if (first) first.focus({ preventScroll: true });
    else toast("There are no weaker matches.");
  });
}
