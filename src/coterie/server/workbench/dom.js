// Builds elements. Strings only ever become text nodes, so a name from a file cannot be read as markup.

export const byId = (id) => document.getElementById(id);

/** Make an element. Names that start with "on" are listeners; null, undefined and false are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...present(children));
  return made;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const button = (text, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, text);

/** Ask before a deletion. The browser's own confirm() can close by itself while the page is loading a report. */
export function confirmDeletion(question) {
  const choices = element(
    "form",
    { method: "dialog", class: "row" },
    element("button", { autofocus: true }, "Keep it"),
    element("button", { class: "danger", value: "delete" }, "Yes, delete"),
  );
  const dialog = element("dialog", { role: "alertdialog", "aria-label": question }, element("p", {}, question), choices);
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "delete");
    }),
  );
}

const drawnFor = new WeakMap();

/** Rebuild a container only if `inputs` have changed. A control with the same id keeps the focus. */
export function redraw(container, inputs, build) {
  const key = JSON.stringify(inputs);
  if (drawnFor.get(container) === key) return;
  drawnFor.set(container, key);
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  container.replaceChildren(...present([build()]));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** Show a message in an element, or hide the element if there is none. */
export function showText(target, text) {
  target.textContent = text ?? "";
  target.hidden = !text;
}

export function table(caption, headings, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element(
    "div",
    { class: "wide", tabindex: 0, role: "region", "aria-label": caption },
    element(
      "table",
      {},
      element("caption", {}, caption),
      element("thead", {}, row("th", headings)),
      element("tbody", {}, rows.map((cells) => row("td", cells))),
    ),
  );
}

export const noteList = (notes = []) =>
  notes.length > 0 && element("ul", { class: "notes" }, notes.map((note) => element("li", {}, note)));

export const errorBox = (title, ...details) =>
  element("div", { class: "error", role: "alert" }, element("strong", {}, title), element("p", {}, details));

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** Turn a name such as "max_size" into "Max size". */
export const inWords = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
