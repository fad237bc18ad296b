// Asking before a removal. The dialog counts what would go, and then removes exactly those files.

import { counted } from "./numbers.js";
import { call } from "./server.js";
import { toast } from "./toast.js";

const form = document.getElementById("removal-form");

async function ask(ids) {
  const preview = await call(form.dataset.preview, { method: "POST", body: { ids, q: form.dataset.q } });
  if (!preview.pictures) return toast("That has been removed already.");
  const spared = preview.spared ? ` ${counted(preview.spared, "copy", "copies")} outside your search will stay.` : "";
  document.getElementById("removal-title").textContent = `Remove ${counted(preview.pictures, "picture")}`;
  document.getElementById("removal-files").textContent = `This takes ${counted(preview.ids.length, "file")}.${spared}`;
  form.dataset.fields = JSON.stringify({ ids: preview.ids, keep_copies: true });
  form.closest("dialog").showModal();
}

if (form) {
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-remove]");
    if (!button) return;
    const ids = button.dataset.remove ? [button.dataset.remove] : new FormData(button.form).getAll("ids");
    ask(ids).catch((error) => toast(error.message));
  });
  form.addEventListener("saved", () => form.closest("dialog").close());
}
