// The kinds of field: how each shows a value as text, reads it back, and puts it in words.
import { formatCount, formatExactTime, twoDigits } from "../../shared/format.js";
import { Problem } from "../../shared/http.js";
import { formatMoney, majorUnits, minorUnits } from "../../shared/money.js";
import { t } from "../text.js";

/** @import { CouponTerms } from "../../shared/types.js" */
/** @import { Json } from "../types.js" */

/**
 * @typedef {object} Kind
 * @property {Record<string, string | number | boolean>} input attributes; with `rows` it is a textarea
 * @property {Record<string, string>} [choices] make it a select
 * @property {(value: Json, currency: string) => string} show
 * @property {(text: string, currency: string) => Json | undefined} read gives undefined for a text that is no value
 * @property {(currency: string) => string} [advice] for such a text
 * @property {(value: Json, currency: string) => string} [say] where `show` is not for reading
 */

const daySeconds = 86_400;

/**
 * Refuses a field as the API would.
 * @param {string} path
 * @param {string} cause
 */
export const invalid = (path, cause) => new Problem(400, { code: "invalid", detail: `${path}: ${cause}` });

/**
 * A time in the browser's zone, as a datetime-local input holds it.
 * @param {string | number} time
 */
export function localText(time) {
  const at = new Date(time);
  const clock = [at.getHours(), at.getMinutes(), ...(at.getSeconds() ? [at.getSeconds()] : [])];
  return `${[at.getFullYear(), at.getMonth() + 1, at.getDate()].map(twoDigits).join("-")}T${clock.map(twoDigits).join(":")}`;
}

/** @param {string} text */
export const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** @type {Kind} */
export const text = { input: {}, show: String, read: (text) => text };

/** @type {Kind} */
export const prose = { ...text, input: { rows: 1 } };

/** @type {Kind} */
export const name = { ...text, input: { autocapitalize: "none", spellcheck: false }, read: (text) => text.trim() };

/** @type {Kind} */
export const link = { ...name, input: { ...name.input, inputMode: "url", placeholder: "https://" } };

/** @type {Kind} */
export const lines = {
  input: { ...name.input, rows: 1 },
  show: (value) => [value].flat().join("\n"),
  read: linesOf,
  say: (value) => [value].flat().join(", "),
};

/**
 * Not an input of type number, whose value the mouse wheel would change.
 * @type {Kind}
 */
export const count = {
  input: { inputMode: "numeric" },
  show: String,
  read: (text) => (/^\d{1,15}$/.test(text.trim()) ? Number(text) : undefined),
  advice: () => t.advice.count,
  say: (value) => formatCount(Number(value)),
};

/** @type {Kind} seconds, written as days */
export const days = {
  input: { inputMode: "decimal" },
  show: (value) => String(Number((Number(value) / daySeconds).toFixed(5))),
  read: (text) => (/^\d{1,5}(\.\d+)?$/.test(text.trim()) ? Math.round(Number(text) * daySeconds) : undefined),
  advice: () => t.advice.days,
};

/** @type {Kind} */
export const money = {
  input: { inputMode: "decimal" },
  show: (value, currency) => majorUnits(Number(value), currency),
  read(text, currency) {
    // 1.000 is a thousand in much of the world, so it is an amount only where the currency has three decimals.
    const ambiguous = /\.\d{3}\s*$/.test(text) && minorUnits("0.001", currency) === null;
    return ambiguous ? undefined : (minorUnits(text, currency) ?? undefined);
  },
  advice: (currency) => t.advice.money(majorUnits(125_000, currency)),
  say: (value, currency) => formatMoney(Number(value), currency),
};

/** @type {Kind} */
export const time = {
  input: { type: "datetime-local", step: 1, min: "1970-01-02T00:00", max: "9999-12-30T00:00" },
  show: (value) => localText(String(value)),
  // An hour that the clocks skip is refused.
  read: (text) => (text.startsWith(localText(text)) ? new Date(text).toISOString() : undefined),
  advice: () => t.advice.time,
  say: (value) => formatExactTime(String(value)),
};

/**
 * For a time that is asked for outside the form.
 * @param {string} path
 * @param {string} typed
 */
export function readTime(path, typed) {
  const value = time.read(typed, "");
  if (value === undefined) throw invalid(path, t.advice.time);
  return value;
}

/**
 * @param {Record<string, string>} choices labels by value
 * @returns {Kind}
 */
export const choice = (choices) => ({ ...text, choices });

/**
 * @param {{true: string, false: string}} choices
 * @returns {Kind}
 */
export const flag = (choices) => ({ ...choice(choices), read: (text) => text === "true" });

/** @type {Kind} chooses which of a coupon's other fields apply */
export const couponKind = {
  input: {},
  choices: { "": t.none, ...t.couponKinds },
  show(value) {
    const terms = /** @type {CouponTerms} */ (value);
    return terms.free_shipping ? "free_shipping" : terms.percent ? "percent" : "amount";
  },
  read: (text) => /** @type {Json} */ (text === "free_shipping" ? { free_shipping: true } : {}),
};
