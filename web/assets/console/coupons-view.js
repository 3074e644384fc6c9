// A sale's coupons: uploading the shop's own codes, and voiding and extending those that are issued.
import { formatCount } from "../shared/format.js";
import { div, h, p } from "../shared/view.js";
import { button, empty, field } from "../shared/widgets.js";
import { call } from "./admin.js";
import { describe } from "./changes.js";
import { codeUpload } from "./code-upload.js";
import { readTime, time } from "./editor/kinds.js";
import { itemShape } from "./editor/shape.js";
import { askFirst } from "./feedback.js";
import { heading, itemName, localZone } from "./parts.js";
import { t } from "./text.js";

/** @import { AdminActivity, AdminItem } from "./types.js" */

/** @param {AdminActivity} sale */
export function couponsView(sale) {
  const cards = sale.items.filter((item) => item.coupon).map((item) => couponCard(sale, item));
  return [heading(t.coupons, t.couponsHint), cards.length ? cards : empty("ticket", t.noCouponItems, "")];
}

/**
 * @param {AdminActivity} sale
 * @param {AdminItem} item
 */
function couponCard(sale, item) {
  const path = `/activities/${sale.id}/items/${item.id}`;
  return h(
    "section",
    { key: item.id, class: "card stack", "data-item": item.id },
    div("", p("", itemName(item)), p("muted", describe(itemShape, { coupon: item.coupon }, sale.currency))),
    item.coupon?.codes === "own" && codeUpload(path, item),
    div("actions", extendButton(path, item), voidButton(path, item)),
  );
}

/**
 * @param {string} path
 * @param {object} [json]
 * @returns {Promise<string>} how many coupons that changed
 */
async function change(path, json) {
  /** @type {{changed: number}} */
  const reply = await call(path, { method: "POST", json });
  return formatCount(reply.changed);
}

/**
 * @param {string} path of the item
 * @param {AdminItem} item
 */
function voidButton(path, item) {
  const voidAll = async () => t.voided(await change(`${path}/coupons/void`));
  const question = { title: t.voidQuestion(item.title), explanation: t.voidHint, yes: t.voidCoupons };
  return button("small", t.voidCoupons, () => askFirst(question, voidAll));
}

/**
 * @param {string} path of the item
 * @param {AdminItem} item
 */
function extendButton(path, item) {
  /** @param {(name: string) => string} value */
  const extend = async (value) => {
    const json = { expires_at: readTime("coupon.expires_at", value("expires_at")) };
    return t.extended(await change(`${path}/coupons/extend`, json));
  };
  const question = {
    title: t.extendQuestion(item.title),
    explanation: t.extendHint,
    fields: field(
      t.newExpiry,
      h("input", { ...time.input, name: "expires_at", required: true }),
      t.timesAreIn(localZone),
    ),
    yes: t.extendCoupons,
  };
  return button("small", t.extendCoupons, () => askFirst(question, extend));
}
