// A sale as the texts in its form, and the way from and to a definition.
import { t } from "../text.js";
import { invalid, localText } from "./kinds.js";
import { itemShape, saleShape } from "./shape.js";

/** @import { Json, JsonObject } from "../types.js" */
/** @import { ListName, Shape, Texts } from "./shape.js" */

/**
 * The sale, or a row of one of its lists. It is plain data, so that it can be kept over a reload.
 * @typedef {object} Part
 * @property {number} key
 * @property {Texts} texts
 * @property {Texts} base the texts before any typing
 * @property {JsonObject} [stored] what those were made from, but for the lists
 * @property {Partial<Record<ListName, Part[]>>} lists
 * @property {boolean} [removed] it stays in its place until the sale is saved, and can be put back
 * @property {boolean} [unfolded]
 */

const hourMS = 3_600_000;

/**
 * @param {Json | undefined} value
 * @returns {value is JsonObject}
 */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * @param {Json | undefined} object
 * @param {string} path such as coupon.value
 */
export const valueAt = (object, path) =>
  path.split(".").reduce((inner, name) => (isObject(inner) ? (inner[name] ?? null) : null), object ?? null);

/**
 * @param {JsonObject} object
 * @param {string[]} path
 * @param {Json} value
 */
function setAt(object, [name = "", ...rest], value) {
  const inner = object[name];
  object[name] = rest.length ? setAt(isObject(inner) ? inner : {}, rest, value) : value;
  return object;
}

/**
 * @param {Shape} shape
 * @param {JsonObject} [stored] left out for a new row
 * @returns {Part}
 */
export function partOf(shape, stored, currency = "") {
  /** @type {Part} */
  const part = { key: Math.random(), texts: {}, base: {}, stored: stored && { ...stored }, lists: {} };
  for (const { name, kind, initial = "", preselected } of shape.fields) {
    const value = valueAt(stored, name);
    const unset = preselected && !valueAt(stored, name.replace(/\.\w+$/, "")) ? preselected : initial;
    part.texts[name] = part.base[name] = value === null ? unset : kind.show(value, currency);
  }
  for (const [name, rowShape] of shape.lists) {
    const rows = [valueAt(stored, name)].flat().filter(isObject);
    part.lists[name] = rows.map((row) => ({ ...partOf(rowShape, row, currency), unfolded: rows.length === 1 }));
    delete part.stored?.[name];
  }
  return part;
}

/** @param {JsonObject} stored */
export const draftOf = (stored) => partOf(saleShape, stored, String(stored.currency));

export function blankDraft() {
  const nextHour = Math.ceil(Date.now() / hourMS) * hourMS;
  const sale = partOf(saleShape);
  Object.assign(sale.texts, { starts_at: localText(nextHour), ends_at: localText(nextHour + hourMS) });
  sale.lists.items = [{ ...partOf(itemShape), unfolded: true }];
  return sale;
}

/**
 * The rows that will be sent. The API's paths count only these.
 * @param {Part} part
 * @param {ListName} name
 */
export const keptRows = (part, name) => (part.lists[name] ?? []).filter((row) => !row.removed);

/**
 * @param {Shape} shape
 * @param {Part} part
 * @param {string} currency
 * @param {string} path of the part, such as "items[0]."
 * @returns {JsonObject}
 * @throws {import("../../shared/http.js").Problem} for a text that is no value
 */
function objectOf(shape, part, currency, path) {
  const { texts, stored } = part;
  /** @type {JsonObject} */
  const object = {};
  for (const { name, kind, required, when } of shape.fields) {
    const text = texts[name] ?? "";
    if (when && !when(texts)) continue;
    if (text.trim() === "") {
      if (required) throw invalid(path + name, t.advice.required);
      continue;
    }
    // An untouched value stays as stored: the text of a time loses fractions of a second, and names two
    // instants when the clocks go back.
    const before = valueAt(stored, name);
    const untouched = before !== null && !isObject(before) && text === kind.show(before, currency);
    const value = untouched ? before : kind.read(text, currency);
    if (value === undefined) throw invalid(path + name, kind.advice?.(currency) ?? "");
    setAt(object, name.split("."), value);
  }
  for (const [name, rowShape] of shape.lists) {
    const rows = keptRows(part, name).map((row, n) => objectOf(rowShape, row, currency, `${path}${name}[${n}].`));
    if (rows.length) object[name] = rows;
  }
  return object;
}

/** @param {Part} sale */
export const definitionOf = (sale) => objectOf(saleShape, sale, sale.texts.currency?.trim() ?? "", "");

/**
 * Equal for parts that would be saved alike.
 * @param {Part} part
 * @returns {string}
 */
export function contentOf(part) {
  const lists = Object.values(part.lists).map((rows) => rows.filter((row) => !row.removed).map(contentOf));
  return JSON.stringify([part.texts, lists]);
}
