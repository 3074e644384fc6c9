// Parts that the pages of the console share.
import { formatMoney } from "../shared/money.js";
import { div, h, p, span } from "../shared/view.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => View} cell
 * @property {"number" | "buttons" | "wide"} [kind]
 */

/**
 * A table that becomes a list of labelled values on a phone.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @param {(Column<Row> | false)[]} offered
 */
export function table(rows, keyOf, offered) {
  const columns = offered.filter((column) => column !== false);
  const titles = columns.map(({ title, kind }) => h("th", { scope: "col", class: kind }, title));
  /** @param {Row} row */
  const cells = (row) =>
    columns.map(({ title, kind, cell }) => h("td", { class: kind, "data-title": title }, cell(row)));
  return h(
    "table",
    null,
    h("thead", null, h("tr", null, titles)),
    h(
      "tbody",
      null,
      rows.map((row) => h("tr", { key: keyOf(row), "data-row": keyOf(row) }, cells(row))),
    ),
  );
}

/** @param {string} id */
export const code = (id) => h("code", null, id);

/**
 * Says that the definition stops a sale or an item, so that Resume cannot start it.
 * @param {{enabled?: boolean}} switched
 */
export const disabledBadge = ({ enabled }) => enabled === false && span("badge", t.disabled);

/** @param {{rehearsal?: boolean} | undefined} subject a sale, or an order of one */
export const rehearsalBadge = (subject) => subject?.rehearsal && span("badge rehearsal", t.fields.rehearsal);

/**
 * @param {string} label
 * @param {{name: string, defaultChecked?: boolean, disabled?: boolean, required?: boolean}} input
 */
export const checkbox = (label, input) =>
  h("label", { class: "checkbox" }, h("input", { type: "checkbox", ...input }), label);

/**
 * @param {string} title
 * @param {string} explanation
 * @param {View[]} actions
 */
export function heading(title, explanation, ...actions) {
  return div(
    "spread heading",
    div("", h("h1", null, title), explanation && p("muted", explanation)),
    div("actions", ...actions),
  );
}

/**
 * @param {Record<string, string>} choices labels by value
 */
export const options = (choices) =>
  Object.entries(choices).map(([value, label]) => h("option", { key: value, value }, label));

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {{id: string, title: string}} item */
export const itemName = ({ id, title }) => [h("b", null, title), " ", title !== id && span("hint", code(id))];

/** @param {[label: string, value: string][]} entries */
export const figures = (entries) =>
  div(
    "figures",
    entries.map(([label, value]) => div("card figure", p("hint", label), span("", value))),
  );

/** @param {{amount: number, currency: string}[]} rows each currency is summed apart */
export function sumOf(rows) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const { currency, amount } of rows) sums.set(currency, (sums.get(currency) ?? 0) + amount);
  return [...sums].map(([currency, sum]) => formatMoney(sum, currency)).join(" + ");
}
