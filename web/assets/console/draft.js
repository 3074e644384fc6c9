// A sale as the texts in its form, and the way from and to a definition.
import { twoDigits } from "../shared/format.js";
import { majorUnits, minorUnits } from "../shared/money.js";

/** @import { Definition, Item } from "../shared/types.js" */

/** @typedef {ReturnType<typeof itemTexts>} ItemTexts */
/** @typedef {{texts: ItemTexts, stored?: Item, unfolded: boolean, key: number}} ItemDraft */
/** @typedef {ReturnType<typeof draftOf>} Draft */

const hourMS = 3_600_000;

let lastKey = 0;

/** A text that cannot become its field's value. The field is named as the API names it. */
export class Unreadable extends Error {
  /** @param {string} field */
  constructor(field) {
    super(field);
    this.field = field;
  }
}

/**
 * A time in the browser's zone, as a datetime-local input holds it.
 * @param {string | number | undefined} time
 */
export function localText(time) {
  if (time === undefined) return "";
  const at = new Date(time);
  const clock = [at.getHours(), at.getMinutes(), ...(at.getSeconds() ? [at.getSeconds()] : [])];
  return `${[at.getFullYear(), at.getMonth() + 1, at.getDate()].map(twoDigits).join("-")}T${clock.map(twoDigits).join(":")}`;
}

/**
 * An untouched time stays as stored, since its text loses fractions of a second
 * and names two instants when clocks go back. A skipped hour is refused.
 * @param {string} field
 * @param {string} text
 * @param {string | undefined} stored
 */
export function timeOf(field, text, stored) {
  if (text === "") return undefined;
  if (text === localText(stored)) return stored;
  if (!text.startsWith(localText(text))) throw new Unreadable(field);
  return new Date(text).toISOString();
}

/**
 * @param {Item | undefined} item
 * @param {string} currency
 */
function itemTexts(item, currency) {
  return {
    id: item?.id ?? "",
    title: item?.title ?? "",
    description: item?.description ?? "",
    image_url: item?.image_url ?? "",
    price: item ? majorUnits(item.price, currency) : "",
    stock: String(item?.stock ?? ""),
    max_quantity: String(item?.max_quantity ?? 1),
    overbook: String(item?.overbook ?? 0),
    enabled: String(item?.enabled ?? true),
    "coupon.value": item?.coupon ? majorUnits(item.coupon.value, currency) : "",
    "coupon.expires_at": localText(item?.coupon?.expires_at),
  };
}

/**
 * @param {Item} [stored]
 * @returns {ItemDraft}
 */
export const itemDraftOf = (stored, currency = "", unfolded = true) => ({
  texts: itemTexts(stored, currency),
  stored,
  unfolded,
  key: ++lastKey,
});

/** @param {Definition & {id: string}} [stored] left out for a new sale */
export function draftOf(stored) {
  const nextHour = Math.ceil(Date.now() / hourMS) * hourMS;
  return {
    stored,
    texts: {
      id: stored?.id ?? "",
      title: stored?.title ?? "",
      description: stored?.description ?? "",
      image_url: stored?.image_url ?? "",
      starts_at: localText(stored?.starts_at ?? nextHour),
      ends_at: localText(stored?.ends_at ?? nextHour + hourMS),
      visible_from: localText(stored?.visible_from),
      currency: stored?.currency ?? "",
      pay_within_seconds: String(stored?.pay_within_seconds ?? 900),
      grace_seconds: String(stored?.grace_seconds ?? 0),
      limit_scope: stored?.limit_scope ?? "item",
      challenge: stored?.challenge ?? "none",
      enabled: String(stored?.enabled ?? true),
    },
    items: stored?.items.map((item) => itemDraftOf(item, stored.currency, stored.items.length === 1)) ?? [
      itemDraftOf(),
    ],
  };
}

/**
 * @param {Draft} draft
 * @returns {Definition}
 * @throws {Unreadable}
 */
export function definitionOf({ texts, stored, items }) {
  return {
    title: texts.title,
    description: texts.description,
    image_url: texts.image_url,
    starts_at: timeOf("starts_at", texts.starts_at, stored?.starts_at) ?? "",
    ends_at: timeOf("ends_at", texts.ends_at, stored?.ends_at) ?? "",
    visible_from: timeOf("visible_from", texts.visible_from, stored?.visible_from),
    currency: texts.currency,
    pay_within_seconds: Number(texts.pay_within_seconds),
    grace_seconds: Number(texts.grace_seconds),
    limit_scope: texts.limit_scope,
    challenge: texts.challenge,
    enabled: texts.enabled === "true",
    items: items.map((item, n) => itemOf(item, `items[${n}].`, texts.currency)),
  };
}

/**
 * @param {ItemDraft} draft
 * @param {string} path
 * @param {string} currency
 * @returns {Item}
 */
function itemOf({ texts, stored }, path, currency) {
  /** @param {"price" | "coupon.value"} name */
  const money = (name) => {
    const minor = minorUnits(texts[name], currency);
    if (minor === null) throw new Unreadable(path + name);
    return minor;
  };
  /** @param {"stock" | "max_quantity" | "overbook"} name */
  const count = (name) => {
    if (!/^\d+$/.test(texts[name])) throw new Unreadable(path + name);
    return Number(texts[name]);
  };
  const expiry = timeOf(`${path}coupon.expires_at`, texts["coupon.expires_at"], stored?.coupon?.expires_at);
  return {
    id: texts.id,
    title: texts.title,
    description: texts.description,
    image_url: texts.image_url,
    price: money("price"),
    stock: count("stock"),
    max_quantity: count("max_quantity"),
    overbook: count("overbook"),
    enabled: texts.enabled === "true",
    coupon: texts["coupon.value"] || expiry ? { value: money("coupon.value"), expires_at: expiry } : undefined,
  };
}
