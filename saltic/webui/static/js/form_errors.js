// The line in which a form says what went wrong.

/** Without a message, it is cleared. In a dialog it joins the buttons, which are always in view. */
export function showError(form, textContent = "") {
  form.querySelector(".form-error")?.remove();
  if (!textContent) return;
  const line = Object.assign(document.createElement("p"), { className: "form-error", role: "alert", textContent });
  (form.querySelector(".dialog-foot") ?? form).append(line);
}
