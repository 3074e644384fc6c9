import { locale } from "./language.js";

const counts = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
const minutes = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
const yearless = new Intl.DateTimeFormat(locale, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
const seconds = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} count */
export const formatCount = (count) => counts.format(count);

/** @param {string} time RFC 3339 */
export const formatTime = (time) => minutes.format(new Date(time));

/** @param {string} time RFC 3339 */
export const formatExactTime = (time) => seconds.format(new Date(time));

/** @param {string} time RFC 3339, in a year that goes without saying */
export const formatNearTime = (time) => yearless.format(new Date(time));

/**
 * Splits a time left. It rounds up, so that 0 shows only once the time has come.
 * @param {number} ms
 */
export function splitDuration(ms) {
  const total = Math.max(0, Math.ceil(ms / 1000));
  return {
    days: Math.floor(total / 86400),
    hours: Math.floor(total / 3600) % 24,
    minutes: Math.floor(total / 60) % 60,
    seconds: total % 60,
  };
}

/** @param {number} value */
export const twoDigits = (value) => String(value).padStart(2, "0");

/**
 * Writes a time left as 14:59 or 26:14:59.
 * @param {number} ms
 */
export function formatDuration(ms) {
  const left = splitDuration(ms);
  const hours = left.days * 24 + left.hours;
  return `${hours ? `${hours}:` : ""}${twoDigits(left.minutes)}:${twoDigits(left.seconds)}`;
}

/**
 * Writes a length of time in words, such as "1 day 2 hours".
 * @param {number} totalSeconds
 */
export function formatSpan(totalSeconds) {
  return Object.entries(splitDuration(totalSeconds * 1000))
    .filter(([, count]) => count > 0)
    .map(([units, count]) =>
      count.toLocaleString(locale, { style: "unit", unit: units.slice(0, -1), unitDisplay: "long" }),
    )
    .join(" ");
}
