import { formatCount } from "../shared/format.js";
import { div, h, p, span } from "../shared/view.js";
import { button } from "../shared/widgets.js";
import { couponSentence } from "./coupon-terms.js";
import { description } from "./description.js";
import { stateFor } from "./eligibility.js";
import { fitted } from "./fitted.js";
import { offerOf, unitsLeft } from "./offer.js";
import { picture } from "./picture.js";
import { rehearsalMark } from "./rehearsal.js";
import { formatPrice, t } from "./text.js";
import { chooseQuantity } from "./wishes.js";

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */

/**
 * A card has the same rows in every state, so that a change of state moves no button.
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 */
export function itemCard(sale, item) {
  const state = stateFor(sale, item);
  const { label, take, mine, status, choice } = offerOf(sale, item);
  return h(
    "article",
    { key: item.id, class: `item ${state}`, "data-item": item.id },
    picture(item, sale.currency),
    div(
      "item-text",
      h("h3", null, item.title),
      rehearsalMark(sale),
      description("hint", item.description),
      terms(sale, item),
    ),
    div(
      "item-offer",
      div(
        "item-price",
        fitted("price", formatPrice(item.price, sale.currency)),
        state !== "ended" && span("hint left", count(item)),
      ),
      div("item-status", status ? span("hint", status) : state !== "ended" && stockBar(item)),
      div(
        "buy",
        choice && stepper(choice, (quantity) => chooseQuantity(sale.id, item.id, quantity)),
        button(mine ? "mine" : "primary claim", [label, span("unseen", `: ${item.title}`)], () => take?.(), {
          disabled: !take,
        }),
      ),
    ),
  );
}

/**
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 */
function terms(sale, item) {
  return [
    item.coupon && couponSentence(item.coupon, sale.currency, item.max_quantity),
    item.audience && t.onlyFor(item.audience.label),
    item.max_per_shopper && t.perShopper(item.max_per_shopper),
    item.overbook > 0 && t.firstToPay,
  ].map((term) => !!term && p("hint item-term", term));
}

/** @param {ShopItem} item */
function count(item) {
  const units = unitsLeft(item);
  const waiting = formatCount(item.waiting ?? 0);
  if (item.state === "entering") return t.enteredFor(waiting, formatCount(units));
  const inLine = item.waiting && (item.state === "drawing" || units === 0);
  return inLine ? t.waiting(waiting) : t.left(formatCount(units));
}

/** @param {ShopItem} item */
function stockBar(item) {
  const share = item.remaining && Math.max(0.03, Math.min(1, item.remaining / (item.stock + item.overbook)));
  return div("stock-bar", h("span", { style: { width: `${share * 100}%` } }));
}

/**
 * @param {{quantity: number, most: number}} choice
 * @param {(quantity: number) => void} choose
 */
function stepper({ quantity, most }, choose) {
  /**
   * @param {string} sign
   * @param {string} name
   * @param {number} next
   */
  const step = (sign, name, next) =>
    button("quiet", sign, () => choose(next), {
      "aria-label": name,
      "data-repeats": true,
      disabled: next < 1 || next > most,
    });
  return h(
    "div",
    { class: "stepper", role: "group", "aria-label": t.quantity },
    step("−", t.fewer, quantity - 1),
    h("output", null, quantity),
    step("+", t.more, quantity + 1),
  );
}
