// A page is one function from state to elements. Whoever changes state calls redraw().
import { h, render } from "../vendor/preact/preact.module.js";
import { dropRepeatedTap } from "./taps.js";

export { h } from "../vendor/preact/preact.module.js";

/** @typedef {import("../vendor/preact/preact.module.js").ComponentChildren} View */

/** @type {() => View} */
let page = () => null;
let scheduled = false;
const root = document.createElement("div");

/** @param {() => View} view */
export function mount(view) {
  page = view;
  root.className = "page";
  root.addEventListener("click", dropRepeatedTap, { capture: true });
  document.body.append(root);
  redraw();
}

export function redraw() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    render(page(), root);
  });
}

/** @param {"div" | "p" | "span"} tag */
const styled =
  (tag) =>
  (/** @type {string} */ className, /** @type {View[]} */ ...children) =>
    h(tag, { class: className || undefined }, ...children);

export const div = styled("div");
export const p = styled("p");
export const span = styled("span");
