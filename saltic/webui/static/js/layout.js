// The builder of layout queries, with a sketch of what it asks for.

// For each relation, the boxes of the first thing and of any second: x, y, width and height.
const TOP = [0, 0, 1, 0.5];
const BOTTOM = [0, 0.5, 1, 0.5];
const LEFT = [0, 0, 0.5, 1];
const RIGHT = [0.5, 0, 0.5, 1];
const BOXES = {
  above: [TOP, BOTTOM],
  below: [BOTTOM, TOP],
  "left of": [LEFT, RIGHT],
  "right of": [RIGHT, LEFT],
  "at top": [TOP],
  "at bottom": [BOTTOM],
  "at left": [LEFT],
  "at right": [RIGHT],
  "at middle": [[0.25, 0.25, 0.5, 0.5]],
  "> 25%": [[0.2, 0.2, 0.6, 0.6]],
  "> 50%": [[0.1, 0.1, 0.8, 0.8]],
  "> 75%": [[0.03, 0.03, 0.94, 0.94]],
  "< 25%": [[0.32, 0.32, 0.36, 0.36]],
};
const [WIDTH, HEIGHT, MARGIN, GAP] = [142, 92, 4, 1];
const PAINTS = ["#d9822b", "#7a68c9"]; // for words that have no colour of their own

const form = document.getElementById("layout-builder");

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function draw() {
  const { thing, relation, other, term } = form.elements;
  const boxes = BOXES[relation.value];
  other.hidden = other.disabled = boxes.length < 2;
  const words = [thing.value, relation.value, other.hidden ? "" : other.value].join(" ");
  term.value = `layout:"${words.replace(/["\\\s]+/g, " ").trim()}"`;
  [thing, other].forEach((input, number) => {
    const [left, top, across, down] = boxes[number] ?? [0, 0, 0, 0];
    const [x, y, width, height] = [MARGIN + left * WIDTH, MARGIN + top * HEIGHT, across * WIDTH, down * HEIGHT];
    const [rect, text] = ["rect", "text"].map((tag) => form.querySelectorAll(tag)[number]);
    const fill = [...input.list.options].find((each) => each.value === input.value)?.dataset.paint ?? PAINTS[number];
    set(rect, { x: x + GAP, y: y + GAP, width: Math.max(width - 2 * GAP, 0), height: Math.max(height - 2 * GAP, 0), fill });
    set(text, { x: x + width / 2, y: y + height / 2 });
    text.textContent = input.hidden ? "" : input.value;
  });
}

if (form) {
  draw();
  form.addEventListener("input", draw);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    form.closest("dialog").close();
    const url = new URL(location.href);
    url.searchParams.set("q", `${form.dataset.before} ${form.elements.term.value}`.trim());
    url.searchParams.delete("offset");
    url.hash = "";
    location.assign(url);
  });
}
