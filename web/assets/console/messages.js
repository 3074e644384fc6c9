// Puts what the API says into the words of the console.
import { wordFor } from "../shared/language.js";
import { reworded } from "./details.js";
import { t } from "./text.js";

/** @import { Problem } from "../shared/http.js" */

const rowOfList = /(items|pools|releases)\[([^\]]+)]\.?/g;
/** A path such as items[1].price, or a name such as starts_at. Quoted text is the admin's own, and is passed over. */
const apiName =
  /"[^"]*"|\b(?:(?:items|pools|releases)\[\d+](?:\.[a-z_]+(?:\[\d+])?)*|(?:[a-z]+\.)*[a-z]+(?:_[a-z]+)+(?:\.[a-z_]+)*)/g;

/**
 * Writes items[1].price as "Item 2 · Price".
 * @param {string} path
 * @param {(row: string) => string} nameOf names a row by what its brackets hold
 */
export function fieldLabel(path, nameOf = (index) => String(Number(index) + 1)) {
  const rows = [...path.matchAll(rowOfList)].map(
    ([, list = "", row = ""]) => `${wordFor(t.rows, list)} ${nameOf(row)}`,
  );
  const name = path.replace(rowOfList, "");
  return [...rows, wordFor({ ...t.lists, ...t.fields, ...t.otherFields }, name)].filter(Boolean).join(" · ");
}

/**
 * Splits "items[1].price: is required". The path is empty if the detail is about no field.
 * @param {Problem} problem
 */
export function faultOf({ code, message }) {
  const [, path = "", cause = message] = (code === "invalid" && /^([\w.[\]]+): (.+)$/s.exec(message)) || [];
  return { path, cause: inWords(cause) };
}

/**
 * Rewords a detail, and calls its fields what the form calls them.
 * @param {string} detail
 */
export function inWords(detail) {
  return reworded(detail).replace(apiName, (name) =>
    name.startsWith('"') || fieldLabel(name) === name ? name : `“${fieldLabel(name)}”`,
  );
}

/** @param {Problem} problem */
export function explain(problem) {
  const { path, cause } = faultOf(problem);
  return joined(wordFor(t.refusals, problem.code, t.refused), `${path && `${fieldLabel(path)}: `}${cause}`);
}

/**
 * Chinese punctuation brings its own space.
 * @param {string} lead
 * @param {string} rest
 */
export const joined = (lead, rest) => `${lead}${/[：。]$/.test(lead) ? "" : " "}${rest}`.trim();
