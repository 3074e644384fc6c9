// The fields of a definition, named by their paths in the API.
import { t } from "../text.js";
import { choice, count, couponKind, days, flag, lines, link, money, name, prose, text, time } from "./kinds.js";

/** @import { Kind } from "./kinds.js" */

/** @typedef {keyof typeof t.fields} FieldName */
/** @typedef {keyof typeof t.lists} ListName */
/** @typedef {Partial<Record<FieldName, string>>} Texts */

/**
 * @typedef {object} Field
 * @property {FieldName} name
 * @property {Kind} kind
 * @property {boolean} [required]
 * @property {string} [initial] its text where nothing is stored
 * @property {string} [preselected] its text instead, while the object that it belongs to is new
 * @property {(texts: Texts) => boolean} [when] elsewhere it is neither shown nor sent
 */

/**
 * @typedef {object} Shape
 * @property {Field[]} fields
 * @property {FieldName} identity the field that tells one row of a list from another
 * @property {[ListName, Shape][]} lists
 */

/** @type {Field[]} */
const common = [
  { name: "id", kind: name, required: true },
  { name: "description", kind: prose },
  { name: "image_url", kind: link },
  { name: "enabled", kind: flag(t.switches), initial: "true" },
  { name: "max_per_shopper", kind: count },
  { name: "audience.claim", kind: name },
  { name: "audience.any_of", kind: lines },
  { name: "audience.label", kind: text },
];

/** @param {Texts} texts */
const hasCoupon = (texts) => Boolean(texts.coupon);

/** @type {Field[]} */
export const couponFields = [
  { name: "coupon", kind: couponKind },
  { name: "coupon.value", kind: money, required: true, when: (texts) => texts.coupon === "amount" },
  { name: "coupon.percent", kind: count, required: true, when: (texts) => texts.coupon === "percent" },
  { name: "coupon.max_value", kind: money, when: (texts) => texts.coupon === "percent" },
  { name: "coupon.min_spend", kind: money, when: hasCoupon },
  { name: "coupon.valid_for_seconds", kind: days, when: hasCoupon },
  { name: "coupon.expires_at", kind: time, when: hasCoupon },
  { name: "coupon.per", kind: choice(t.couponsPer), initial: "order", preselected: "unit", when: hasCoupon },
  { name: "coupon.codes", kind: choice({ "": t.mintedCodes, own: t.ownCodes }), when: hasCoupon },
];

/** @type {Shape} */
const poolShape = {
  identity: "id",
  fields: [
    { name: "id", kind: name, required: true },
    { name: "stock", kind: count, required: true },
  ],
  lists: [],
};

/** @type {Shape} */
const releaseShape = {
  identity: "at",
  fields: [
    { name: "at", kind: time, required: true },
    { name: "units", kind: count, required: true },
  ],
  lists: [],
};

/** @type {Shape} */
export const itemShape = {
  identity: "id",
  fields: [
    { name: "title", kind: text },
    ...common,
    { name: "price", kind: money, required: true },
    { name: "stock", kind: count },
    { name: "pool", kind: text },
    { name: "sku", kind: text },
    { name: "max_quantity", kind: count, initial: "1" },
    { name: "overbook", kind: count, initial: "0" },
    ...couponFields,
  ],
  lists: [["releases", releaseShape]],
};

/** @type {Shape} */
export const saleShape = {
  identity: "id",
  fields: [
    { name: "title", kind: text, required: true },
    ...common,
    { name: "currency", kind: name, required: true },
    { name: "starts_at", kind: time, required: true },
    { name: "ends_at", kind: time, required: true },
    { name: "rehearsal", kind: flag(t.rehearsals), initial: "false" },
    { name: "visible_from", kind: time },
    { name: "pay_within_seconds", kind: count, initial: "900" },
    { name: "grace_seconds", kind: count, initial: "0" },
    { name: "limit_scope", kind: choice(t.scopes), initial: "item" },
    { name: "challenge", kind: choice(t.challenges), initial: "none" },
    { name: "draw.opens_at", kind: time },
    { name: "waitlist", kind: flag(t.waitlists), initial: "false" },
    { name: "offer_seconds", kind: count },
    { name: "early_access.starts_at", kind: time },
    { name: "early_access.audience.claim", kind: name },
    { name: "early_access.audience.any_of", kind: lines },
    { name: "early_access.audience.label", kind: text },
  ],
  lists: [
    ["pools", poolShape],
    ["items", itemShape],
  ],
};

/** @type {Record<ListName, Shape>} */
export const rowShapes = { pools: poolShape, items: itemShape, releases: releaseShape };
