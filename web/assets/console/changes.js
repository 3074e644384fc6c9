// Definitions and their changes in words, for an import's preview, a colleague's edit and the log.
import { wordFor } from "../shared/language.js";
import { h, p, span } from "../shared/view.js";
import { isObject, partOf, valueAt } from "./editor/draft.js";
import { itemShape, rowShapes, saleShape } from "./editor/shape.js";
import { fieldLabel } from "./messages.js";
import { table } from "./parts.js";
import { t } from "./text.js";

/** @import { Json, JsonObject } from "./types.js" */
/** @import { TheirChange } from "./editor/rebase.js" */
/** @import { Field, ListName, Shape } from "./editor/shape.js" */

const allFields = [saleShape, ...Object.values(rowShapes)].flatMap((shape) => shape.fields);

/**
 * @param {Field} field
 * @param {Json} value
 * @param {string} currency
 */
function say({ kind, initial }, value, currency) {
  const text = value === null ? initial : (kind.say ?? kind.show)(value, currency);
  return text ? wordFor(kind.choices ?? {}, text) : "–";
}

/**
 * What a sale or a row sets, beyond the defaults and its items.
 * @param {Shape} shape
 * @param {object} reply
 * @param {string} currency
 * @returns {string}
 */
export function describe(shape, reply, currency) {
  const object = /** @type {JsonObject} */ (reply);
  const { texts } = partOf(shape, object, currency);
  const fields = shape.fields
    .filter(({ name, initial = "", when }) => name !== "id" && texts[name] !== initial && (when?.(texts) ?? true))
    .map((field) => `${t.fields[field.name]}: ${say(field, valueAt(object, field.name), currency)}`);
  const lists = shape.lists
    .filter(([name]) => name !== "items" && object[name])
    .map(([name]) => `${t.lists[name]}: ${sayRows(name, valueAt(object, name), currency)}`);
  return [...fields, ...lists].join(" · ");
}

/**
 * @param {ListName} name
 * @param {Json} rows
 * @param {string} currency
 */
function sayRows(name, rows, currency) {
  /** @param {JsonObject} row */
  const sayRow = (row) => rowShapes[name].fields.map((field) => say(field, valueAt(row, field.name), currency));
  const words = [rows].flat().filter(isObject).map(sayRow);
  return words.map((values) => values.join(" × ")).join("; ") || "–";
}

/**
 * @param {string} path such as items[shoe].price
 * @param {Json} value
 * @param {string} currency
 */
function sayAt(path, value, currency) {
  const name = path.replace(/^.*]\.?/, "");
  if (name === "coupon" && value) return describe(itemShape, { coupon: value }, currency);
  const field = allFields.find((one) => one.name === name);
  if (field) return say(field, value, currency);
  if (value === true) return t.yes;
  if (name === "pools" || name === "releases") return sayRows(name, value, currency);
  const list = /** @type {ListName | undefined} */ (/(\w+)\[[^\]]*]$/.exec(path)?.[1]);
  return list && isObject(value) ? describe(rowShapes[list], value, currency) : String(value ?? "–");
}

/**
 * @param {TheirChange[]} changes
 * @param {string} currency the one after them
 */
export function changesInWords(changes, currency) {
  const currencyBefore = String(changes.find(({ field }) => field === "currency")?.from ?? currency);
  return changes.map(({ field, from, to, overruled }) => ({
    field,
    overruled,
    label: fieldLabel(field, (id) => id),
    before: field === "items" ? "–" : sayAt(field, from, currencyBefore),
    after:
      field === "items" ? t.reordered : to === null && field.endsWith("]") ? t.rowRemoved : sayAt(field, to, currency),
  }));
}

/**
 * @param {TheirChange[]} changes
 * @param {string} currency the one after them
 */
export function changeTable(changes, currency) {
  return table(changesInWords(changes, currency), ({ field }) => field, [
    { title: t.field, kind: "wide", cell: ({ label, overruled }) => [label, overruled && p("hint", t.yoursIsKept)] },
    { title: t.before, cell: ({ before }) => span("muted", before) },
    { title: t.after, cell: ({ after }) => h("b", null, after) },
  ]);
}
