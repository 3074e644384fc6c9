// Amounts are whole minor units, and reach major units only as text: never as a float.
import { unusualDigits, usualDigits } from "./currency-digits.js";
import { locale } from "./language.js";

/** @param {string} currency */
const digitsOf = (currency) => unusualDigits[currency.toUpperCase()] ?? usualDigits;

/**
 * Writes 49900 CNY as "499.00".
 * @param {number} minor
 * @param {string} currency
 */
export function majorUnits(minor, currency) {
  const digits = digitsOf(currency);
  const text = String(Math.abs(minor)).padStart(digits + 1, "0");
  const sign = minor < 0 ? "-" : "";
  return sign + (digits === 0 ? text : `${text.slice(0, -digits)}.${text.slice(-digits)}`);
}

/**
 * Reads "499" or "2.40", and never rounds.
 * @param {string} major
 * @param {string} currency
 * @returns {number | null} null if the text is no exact amount
 */
export function minorUnits(major, currency) {
  const [, whole, fraction = ""] = /^(\d+)(?:\.(\d*?)0*)?$/.exec(major.trim()) ?? [];
  const digits = digitsOf(currency);
  if (whole === undefined || fraction.length > digits) return null;
  const minor = Number(whole + fraction.padEnd(digits, "0"));
  return Number.isSafeInteger(minor) ? minor : null;
}

/** @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/**
 * @param {number} minor
 * @param {string} currency
 * @param {{short?: boolean}} options short drops the decimals of a whole amount
 */
export function formatMoney(minor, currency, { short = false } = {}) {
  const major = majorUnits(minor, currency);
  // A payment for an unknown order may name any currency, and Intl throws on a malformed one.
  if (!/^[a-z]{3}$/i.test(currency)) return `${major} ${currency}`;
  const digits = short && minor % 10 ** digitsOf(currency) === 0 ? 0 : digitsOf(currency);
  const format =
    formats.get(currency + digits) ??
    new Intl.NumberFormat(locale, {
      style: "currency",
      currency,
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
  formats.set(currency + digits, format);
  return format.format(/** @type {`${number}`} */ (major));
}
