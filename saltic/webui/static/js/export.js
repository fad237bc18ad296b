// The export form, which shows what it will write.
// A page cannot see how a download ends, so it asks the server by a ticket.

import { showError } from "./form_errors.js";
import { counted, number } from "./numbers.js";
import { selected } from "./selection.js";
import { call, root } from "./server.js";

const POLL_MS = 1000;
const TYPING_MS = 250;
const MOST_MISSES = 30; // polls in a row that may find no server, or no such export yet
const ID_DIGITS = 12; // enough to tell pictures apart, and a large selection still fits in a URL
const form = document.getElementById("export-form");
const download = document.getElementById("export-download");
let counting; // aborts the request for a summary that is out of date
let timer;

const shares = (counts) => Object.entries(counts).map(([name, count]) => `${name} ${number(count)}`).join(", ");

function parameters() {
  const query = new URLSearchParams(new FormData(form));
  if (query.has("ids")) query.set("weak", "1"); // a selected tile may be a weak match
  return query;
}

function show(summary) {
  const overlaps = summary?.overlaps ?? [];
  const named = overlaps.slice(0, 3).map(({ id, classes }) => `${id.slice(0, ID_DIGITS)} (${classes.join(", ")})`);
  const sentences = !summary ? [] : [
    shares(summary.classes) && `Classes: ${shares(summary.classes)}.`,
    shares(summary.splits) && `Splits: ${shares(summary.splits)}.`,
    summary.opted_out && `Left out, since their sites refuse training: ${number(summary.opted_out)}.`,
    summary.lesser_relatives && `Left out for a better relative: ${number(summary.lesser_relatives)}.`,
    summary.unclassified && `Left out, since they fit no class: ${number(summary.unclassified)}.`,
    overlaps.length && `Left out, since they fit several classes: ${number(overlaps.length)}, such as ${named.join(", ")}.`,
    summary.pending && `Awaiting annotation, and so perhaps missed: ${number(summary.pending)}.`,
    summary.families_pending && (shares(summary.splits) || form.elements.best_of_family.checked) &&
      `Not yet searched for near-duplicates, which may slip through: ${number(summary.families_pending)}. That follows their embedding.`,
  ];
  document.getElementById("export-title").textContent = summary ? `Export ${counted(summary.pictures, "picture")}` : "Export";
  document.getElementById("export-summary").textContent = sentences.filter(Boolean).join(" ");
  download.disabled = summary?.pictures === 0;
}

async function count() {
  const { weak, ids } = form.elements;
  if (weak) weak.disabled = ids.checked;
  counting?.abort();
  const { signal } = (counting = new AbortController());
  try {
    show(await call(`${form.dataset.summary}?${parameters()}`, { signal }));
    showError(form);
  } catch (error) {
    if (signal.aborted) return;
    show(null);
    showError(form, error.message);
  }
}

/** Take over what the page shows: its selection, and the weak matches that it has loaded. */
function followPage() {
  const { ids, weak } = form.elements;
  const { ids: picked, everyResult } = selected();
  const label = ids.closest("label");
  ids.value = picked.map((id) => id.slice(0, ID_DIGITS)).join(",");
  ids.checked = picked.length > 0 && !everyResult;
  ids.disabled = label.hidden = !ids.checked;
  label.querySelector("span").textContent = `Only the ${number(picked.length)} selected`;
  if (weak && document.querySelector("#results .divider")) weak.checked = !everyResult;
  count();
}

async function failure(ticket) {
  for (let misses = 0; misses < MOST_MISSES; ) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const outcome = await call(`${root}/api/exports/${ticket}`).catch(() => null);
    misses = outcome ? 0 : misses + 1;
    if (outcome && outcome.state !== "running") return outcome.error;
  }
  return "the server stopped answering";
}

document.querySelector("[data-open=export]")?.addEventListener("click", followPage);

form?.addEventListener("input", () => {
  form.elements.per.disabled = !form.querySelector("[data-rows]:checked");
  clearTimeout(timer);
  timer = setTimeout(count, TYPING_MS);
});

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const dialog = form.closest("dialog");
  const random = crypto.getRandomValues(new Uint8Array(12));
  const ticket = Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const query = new URLSearchParams([...parameters(), ["ticket", ticket]]);
  // A link that downloads leaves this page in place even if the server refuses.
  Object.assign(document.createElement("a"), { href: `${form.action}?${query}`, download: "" }).click();
  clearTimeout(timer); // a late summary would wipe the download's error
  counting?.abort();
  showError(form);
  dialog.close();
  const error = await failure(ticket);
  if (!error) return;
  showError(form, `The export failed: ${error}.`);
  if (!dialog.open) dialog.showModal();
});
