import { formatCount } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button } from "../shared/widgets.js";
import { whenSignedIn } from "./account-dialog.js";
import { stateOf } from "./catalog.js";
import { claims, startClaim } from "./claims.js";
import { blockingOrder } from "./orders.js";
import { picture } from "./picture.js";
import { t } from "./text.js";

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */
/** @import { Claim } from "./claims.js" */

/** @type {Map<string, number>} by sale and item */
const chosenQuantities = new Map();

/**
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 */
export function itemCard(sale, item) {
  const state = stateOf(sale, item);
  return h(
    "article",
    { key: item.id, class: `item ${state}`, "data-item": item.id },
    picture(item, sale.currency),
    div(
      "item-text",
      h("h3", null, item.title),
      item.description && p("hint description", item.description),
      item.coupon && p("hint", t.couponWorth(formatMoney(item.coupon.value, sale.currency, { short: true }))),
    ),
    div(
      "item-offer",
      div(
        "spread",
        span("price", item.price ? formatMoney(item.price, sale.currency) : common.free),
        state !== "ended" && span("hint left", t.left(formatCount(item.remaining))),
      ),
      state !== "ended" && stockBar(item),
      state === "all_held" && p("hint", t.allHeldHint),
      controls(sale, item),
    ),
  );
}

/** @param {ShopItem} item */
function stockBar(item) {
  const share = item.remaining && Math.max(0.03, Math.min(1, item.remaining / (item.stock + item.overbook)));
  return div("stock-bar", h("span", { style: { width: `${share * 100}%` } }));
}

/**
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 */
function controls(sale, item) {
  const mine = claimOn(sale, item);
  if (mine) {
    const show = () => {
      claims.shown = mine;
      redraw();
    };
    return div("buy", null, button("mine", t.viewOrder, show));
  }
  const state = stateOf(sale, item);
  const blocked = blockingOrder(sale, item.id) && state === "open";
  const open = state === "open" && !blocked;
  const key = `${sale.id}/${item.id}`;
  const most = Math.max(1, Math.min(item.max_quantity, item.remaining));
  const quantity = Math.min(chosenQuantities.get(key) ?? 1, most);
  /** @param {number} next */
  const choose = (next) => {
    chosenQuantities.set(key, next);
    redraw();
  };
  const claim = () => whenSignedIn(() => startClaim(sale.id, item.id, quantity));
  const label = open
    ? t.claim
    : blocked
      ? t.limitReached
      : state === "upcoming"
        ? t.notYet
        : wordFor(common.states, state);
  return div(
    "buy",
    item.max_quantity > 1 && (open || state === "upcoming") && stepper(quantity, most, choose),
    button("primary claim", [label, span("unseen", `: ${item.title}`)], claim, { disabled: !open }),
  );
}

/**
 * The shopper's claim on the item, be it under way or a live order.
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 * @returns {Claim | undefined}
 */
function claimOn(sale, item) {
  const underWay = claims.underWay.find((claim) => claim.saleId === sale.id && claim.itemId === item.id);
  const order = blockingOrder(sale, item.id);
  if (underWay || order?.item_id !== item.id) return underWay;
  return { saleId: sale.id, itemId: item.id, quantity: order.quantity, orderId: order.id, phase: "stored" };
}

/**
 * @param {number} quantity
 * @param {number} most
 * @param {(quantity: number) => void} choose
 */
function stepper(quantity, most, choose) {
  return h(
    "div",
    { class: "stepper", role: "group", "aria-label": t.quantity },
    button("quiet", "−", () => choose(quantity - 1), {
      "aria-label": t.fewer,
      "data-repeats": true,
      disabled: quantity <= 1,
    }),
    h("output", null, quantity),
    button("quiet", "+", () => choose(quantity + 1), {
      "aria-label": t.more,
      "data-repeats": true,
      disabled: quantity >= most,
    }),
  );
}
