import { h } from "../shared/view.js";

/**
 * An amount whose type shrinks to fit, since one that breaks across lines is misread.
 * @param {string} look its style sets the size from --letters
 * @param {string} text
 */
export function fitted(look, text) {
  const letters = text.replace(/\p{Script=Han}/gu, "nn").length; // A Chinese character is about two letters wide.
  return h("span", { class: look, style: { "--letters": letters } }, text);
}
