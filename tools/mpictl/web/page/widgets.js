// The pieces that several views use.
import { byId, h, show } from "./dom.js";

export const notice = (tone, text) => h("p", { class: `notice ${tone}` }, text.trim());
export const empty = (...words) => h("p", { class: "empty" }, ...words);
export const state = (tone, label) => h("span", { class: `state ${tone}` }, label);
export const clipped = (text) => h("td", { class: "clipped", title: text }, text);
export const number = (value) => h("td", { class: "number" }, value);
export const term = (name, value, style) => h("div", { class: style }, h("dt", {}, name), h("dd", {}, value));

// A heading that starts with "#" is that of a column of numbers.
export function table(label, headings, rows) {
  const heading = (text) => h("th", { scope: "col", class: text[0] === "#" && "number" }, text.replace("#", ""));
  const head = h("thead", {}, h("tr", {}, headings.map(heading)));
  return h("div", { class: "scroll" }, h("table", { "aria-label": label }, head, h("tbody", {}, rows)));
}

// A list of lab.js: what went wrong, if anything, and then what was last known.
export function loaded(list, render) {
  return [list.error && notice("bad", list.error), list.items ? render(list.items) : !list.error && empty("Asking…")];
}

// Does the work unless the button is at it already, and shows a failure in `result`. A disabled button would lose the focus.
export async function whileBusy(button, result, work) {
  if (button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  show(result);
  try {
    await work();
  } catch (error) {
    show(result, notice("bad", error.message));
    result.scrollIntoView({ block: "nearest" });
  } finally {
    button.removeAttribute("aria-disabled");
  }
}

// Gives what was typed into the field, if there is one, or null for no.
export function ask({ title, text, action, field }) {
  const dialog = byId("question");
  show(byId("question-title"), title);
  show(byId("question-text"), text);
  show(byId("question-label"), field);
  show(byId("agree"), action);
  byId("question-field").hidden = !field;
  byId("answer").value = dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes" ? byId("answer").value : null);
  });
}
