// Talking to the server.

export const root = document.body.dataset.root;

async function ask(url, options) {
  const headers = { Accept: "application/json" }; // for errors, even those of a page
  const response = await fetch(url, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const { error = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error[0].toUpperCase() + error.slice(1)), { status: response.status });
}

/** Call the API. `body` is a file, or a value to send as JSON. */
export async function call(url, { body, ...options } = {}) {
  if (body && !(body instanceof Blob)) {
    body = new Blob([JSON.stringify(body)], { type: "application/json" });
  }
  return (await ask(url, { body, ...options })).json();
}

/** A page or a part of one, as nodes that are not in the document yet. */
export async function load(url) {
  const template = document.createElement("template");
  template.innerHTML = await (await ask(url)).text();
  return template.content;
}
