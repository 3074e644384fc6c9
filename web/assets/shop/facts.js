import { div, h } from "../shared/view.js";

/** @param {[string, string][]} pairs the names and values at the foot of a card */
export function facts(...pairs) {
  const rows = pairs.map(([name, value]) => div("", h("dt", null, name), h("dd", null, value)));
  return h("dl", { class: "hint facts" }, rows);
}
