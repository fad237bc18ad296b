// Searching by a picture that is chosen, dropped or pasted.

import { call, root } from "./server.js";
import { toast } from "./toast.js";

const button = document.getElementById("choose-example");
const veil = document.getElementById("drop");

async function searchBy(file) {
  if (!file) return;
  toast("Looking at your picture…");
  try {
    const answer = await call(`${root}/api/examples`, { method: "POST", body: file });
    location.assign(`${root}/search?example=${answer.example}`);
  } catch (error) {
    toast(error.message);
  }
}

if (button) {
  const chooser = Object.assign(document.createElement("input"), { type: "file", accept: "image/*,.heic,.jxl,.jp2" });
  chooser.addEventListener("change", () => searchBy(chooser.files[0]));
  button.addEventListener("click", () => {
    chooser.value = ""; // or choosing the same file again would be no change
    chooser.click();
  });
}

// A page that takes files of its own keeps those that are dropped or pasted on it.
if (button && !document.querySelector("input[type=file]")) {
  document.addEventListener("paste", ({ clipboardData }) => {
    // Office programs put a picture of copied text beside the text itself.
    if (!clipboardData.types.includes("text/rtf")) searchBy(clipboardData.files[0]);
  });
  document.addEventListener("dragenter", (event) => (veil.hidden = !event.dataTransfer.types.includes("Files")));
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  veil.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    veil.hidden = true;
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    searchBy(event.dataTransfer.files[0]);
  });
}
