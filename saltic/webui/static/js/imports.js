// Importing: the chosen files are sent one at a time, in parts, and then the server reads them.

import { showError } from "./form_errors.js";
import { counted } from "./numbers.js";
import { call } from "./server.js";
import { conclude } from "./toast.js";

const PART_BYTES = 8_000_000;
const part = document.getElementById("upload");

async function send(files, report) {
  const { imports, maxBytes, maxFiles } = part.dataset;
  const total = files.reduce((sum, file) => sum + file.size, 0);
  if (total > Number(maxBytes) || files.length > Number(maxFiles)) throw new Error("That is too much for one upload. Choose it in parts.");
  const upload = `${imports}/${(await call(imports, { method: "POST" })).id}`;
  try {
    for (const file of files) {
      const name = file.webkitRelativePath || file.name;
      for (let offset = 0; !offset || offset < file.size; offset += PART_BYTES) {
        const body = file.slice(offset, offset + PART_BYTES);
        const { bytes } = await call(`${upload}/files?${new URLSearchParams({ name, offset })}`, { method: "POST", body });
        report(`Sending ${counted(files.length, "file")}: ${Math.floor((100 * bytes) / (total || 1))}%. Keep this page open.`);
      }
    }
    await call(`${upload}/start`, { method: "POST", body: {} });
  } catch (error) {
    await call(upload, { method: "DELETE" }).catch(() => {});
    throw error;
  }
}

if (part) {
  const [status, inputs] = [part.querySelector("p"), part.querySelectorAll("input")];
  const warn = (event) => event.preventDefault();

  part.addEventListener("change", async ({ target }) => {
    if (!target.files.length) return;
    showError(part);
    for (const input of inputs) input.disabled = true;
    addEventListener("beforeunload", warn);
    try {
      await send([...target.files], (text) => (status.textContent = text));
    } catch (error) {
      showError(part, error.message);
    }
    status.textContent = "";
    removeEventListener("beforeunload", warn);
    for (const input of inputs) Object.assign(input, { disabled: false, value: "" });
    await conclude();
  });
}
