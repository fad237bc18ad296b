// Reading in an edited table: the file is sent once for a preview, and again to be applied.

import { showError } from "./form_errors.js";
import { counted, number } from "./numbers.js";
import { call, root } from "./server.js";
import { conclude } from "./toast.js";

const part = document.getElementById("table-edit");

function rowOf({ id, field, before, after }) {
  const row = document.createElement("tr");
  const link = Object.assign(document.createElement("a"), { href: `${root}/pictures/${id}`, className: "square" });
  link.append(Object.assign(new Image(), { loading: "lazy", src: `${root}/images/${id}/thumbnail`, alt: id.slice(0, 12) }));
  row.insertCell().append(link);
  for (const [name, textContent] of Object.entries({ Field: field, Before: before, After: after })) {
    Object.assign(row.insertCell(), { textContent, dir: "auto" }).dataset.name = name;
  }
  return row;
}

function summary({ pictures, changes, change_count: count, unknown_lines: unknown }) {
  const sentences = [count ? `This would make ${counted(count, "change")} to ${counted(pictures, "picture")}.` : "Nothing differs."];
  if (changes.length < count) sentences.push(`The first ${number(changes.length)} are listed.`);
  if (unknown.length) sentences.push(`Left out for naming no picture, or several: ${counted(unknown.length, "line")}, starting with line ${unknown[0]}.`);
  return sentences.join(" ");
}

if (part) {
  const [input, status, listing, button] = ["input", "p", "div", "button"].map((tag) => part.querySelector(tag));
  let file;

  const send = async (url, then) => {
    listing.hidden = true;
    showError(part);
    status.textContent = "Reading the table…";
    try {
      await then(await call(url, { method: "POST", body: file }));
    } catch (error) {
      status.textContent = "";
      showError(part, error.message);
    }
  };

  input.addEventListener("click", () => (input.value = "")); // or a mended file would be no change
  input.addEventListener("change", async () => {
    if (!input.files.length) return;
    // A copy in memory, so that what is applied is what was shown, even if the file is saved again.
    file = new Blob([await input.files[0].arrayBuffer()]);
    send(part.dataset.table, (found) => {
      status.textContent = summary(found);
      part.querySelector("tbody").replaceChildren(...found.changes.map(rowOf));
      listing.hidden = !found.changes.length;
    });
  });
  button.addEventListener("click", () =>
    send(`${part.dataset.table}?apply=1`, (edit) => {
      status.textContent = edit.number ? "" : "Nothing differs any more.";
      if (edit.number) return conclude(`Edited ${counted(edit.pictures, "picture")}`, { undo: { url: `${part.dataset.undo}/${edit.number}` } });
    }),
  );
}
