// Forms that call the API. A button's data attributes outrank its form's:
//   data-api, data-method   where to send the fields, as JSON
//   data-fields             more fields, as JSON
//   data-confirm            a question to ask first
//   data-if-empty           what to say instead of sending, if no fieldset is filled in
//   data-if-unchanged       what to say instead of sending, if no field was changed
//   data-if-none            what to say if the answer counts no pictures, files or changes
//   data-done               a message for afterwards, in which {name} is a field of the answer;
//                           "correction" words one, with Undo
//   data-undo               offers Undo, by DELETE at this address and the answer's number
//   data-undo-ids           offers Undo, by sending the same ids to this address
//   data-changes-only       sends the fields that were changed, even to nothing, and no others
//   data-then               the page to go on to, in which {name} is a field of the answer
//   data-teach              sends the label and the ids as the name and examples of an annotator
// A field called a.b is nested, one with data-split is a list, and a fieldset with data-item is
// an object in the list of that name, if it is filled in or has data-always. What follows a # in a
// name only keeps radio groups apart.

import { showError } from "./form_errors.js";
import { counted } from "./numbers.js";
import { call, root } from "./server.js";
import { conclude, toast } from "./toast.js";

const FIELD = /\{(\w+)\}/g;

function filled(scope) {
  const values = {};
  for (const field of scope.elements) {
    const own = (field.closest("fieldset[data-item]") ?? field.form) === scope;
    const unchecked = field.matches("[type=checkbox], [type=radio]") && !field.checked;
    const counts = "changesOnly" in scope.dataset ? field.value !== field.defaultValue : field.value?.trim();
    if (!own || !field.name || unchecked || !counts) continue;
    const path = field.name.split("#")[0].split(".");
    const name = path.pop();
    const holder = path.reduce((outer, key) => (outer[key] ??= {}), values);
    if (name === "ids") (holder.ids ??= []).push(field.value);
    else holder[name] = field.dataset.split ? split(field.value, field.dataset.split) : field.value;
  }
  return values;
}

function split(text, separator) {
  const parts = text.split(separator === " " ? /[,;]?\s+/ : separator);
  return parts.map((part) => part.trim()).filter(Boolean);
}

const fixed = (element) => JSON.parse(element?.dataset.fields ?? "{}");

function bodyOf(form, button) {
  const body = { ...fixed(form), ...filled(form), ...fixed(button) };
  for (const item of form.querySelectorAll("fieldset[data-item]")) {
    const values = filled(item);
    const counts = Object.keys(values).length || "always" in item.dataset;
    if (counts) (body[item.dataset.item] ??= []).push({ ...fixed(item), ...values });
  }
  return button?.hasAttribute("data-teach") ? { name: body.label, examples: [{ ids: body.ids }] } : body;
}

function wording({ label, accepted = true }, { pictures }) {
  const on = pictures > 1 ? ` on ${counted(pictures, "picture")}` : "";
  return `${accepted ? "Added" : "Rejected"} “${label.trim()}”${on}`;
}

/** A toast would lie behind an open dialog. */
function complain(form, message) {
  if (form.matches(".card, dialog *")) showError(form, message);
  else toast(message);
}

/** Why there is nothing to send, if the form has a message for that. */
function objection(form, { ifEmpty, ifUnchanged }) {
  const items = [...form.querySelectorAll("fieldset[data-item]")];
  if (ifEmpty && !items.some((item) => Object.keys(filled(item)).length)) return ifEmpty;
  const fields = [...form.querySelectorAll("input, textarea")];
  if (ifUnchanged && fields.every((field) => field.value.trim() === field.defaultValue.trim())) return ifUnchanged;
}

function announce(body, answer, { done, then, undo, undoIds }) {
  if (done === "correction") return conclude(wording(body, answer), { undo: { url: `${root}/api/corrections/${answer.number}` } });
  const inWords = (_, name) => (name === "pictures" ? counted(answer.pictures, "picture") : answer[name]);
  const request = undoIds ? { url: undoIds, body: { ids: body.ids } } : undo && { url: `${undo}/${answer.number}` };
  return conclude(done?.replace(FIELD, inWords), {
    then: then?.replace(FIELD, (_, name) => encodeURIComponent(answer[name])),
    undo: request && { ...request, reloads: Boolean(then) },
  });
}

/** Browsers take spaces, or commas alone, as a value. Emptying the field brings up their message. */
function hasBlank(form) {
  for (const field of form.querySelectorAll("input[required]")) {
    const blank = field.dataset.split ? !split(field.value, field.dataset.split).length : !field.value.trim();
    if (blank) field.value = "";
  }
  return !form.reportValidity();
}

// After a change the page is redrawn, and another row's button may slide under the pointer or take
// the focus. The second half of a double click, or a key that is still held, must not press it.
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PX = 8;
let lastClick;

document.addEventListener("click", (event) => {
  const button = event.target.closest("form[data-api] button");
  if (!button || !event.detail) return;
  const redrawn = lastClick && !lastClick.button.isConnected;
  const sameSpot = redrawn && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < DOUBLE_CLICK_PX;
  if (sameSpot && (event.detail > 1 || event.timeStamp - lastClick.at < DOUBLE_CLICK_MS)) event.preventDefault();
  else lastClick = { button, x: event.x, y: event.y, at: event.timeStamp };
});

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("form[data-api] button")) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if ("slow" in form.dataset) form.ariaBusy = "true";
  const data = { ...form.dataset, ...button?.dataset };
  const { api, method = "POST", ifNone, confirm: question } = data;
  if (!api) return;
  event.preventDefault();
  showError(form);
  if (!button?.formNoValidate) {
    if (hasBlank(form)) return;
    const message = objection(form, data);
    if (message) return complain(form, message);
  }
  if (form.ariaBusy || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  try {
    const body = bodyOf(form, button);
    const answer = await call(api, { method, body: method === "POST" ? body : undefined });
    if (ifNone && (answer.pictures ?? answer.files ?? answer.changes) === 0) throw new Error(ifNone);
    form.dispatchEvent(new Event("saved", { bubbles: true }));
    if (!data.then) form.reset();
    await announce(body, answer, data);
  } catch (error) {
    complain(form, error.message);
  }
  form.ariaBusy = null;
});

document.addEventListener("close", ({ target }) => target.querySelector("[data-api] .form-error")?.remove(), { capture: true });

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
