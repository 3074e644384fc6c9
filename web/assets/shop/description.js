import { h, p, span } from "../shared/view.js";
import { t } from "./text.js";

const shortLength = 100;

/**
 * A shop's own text. A long one is folded, so that it does not push the buttons off the screen.
 * @param {string} look
 * @param {string | undefined} text
 */
export function description(look, text) {
  if (!text) return null;
  if (text.length <= shortLength && text.split("\n").length <= 2) return p(`description ${look}`, text);
  const summary = h("summary", null, span("folded", text), span("unfold", t.readMore));
  return h("details", { class: `description ${look}` }, summary);
}
