// "My orders" and "My coupons".
import { common } from "../shared/text.js";
import { div, h } from "../shared/view.js";
import { button, empty, linkButton, loading, notice } from "../shared/widgets.js";
import { openAccountDialog } from "./account-dialog.js";
import { couponCard } from "./coupon-card.js";
import { orderCard } from "./order-card.js";
import { newestOrders, orders, ordersPoller } from "./orders.js";
import { session } from "./session.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */

const browse = () => linkButton("primary", t.browse, "#/");

export function ordersView() {
  return personalList(
    t.myOrders,
    newestOrders().map(orderCard),
    empty("receipt", t.noOrders, t.noOrdersHint, browse()),
  );
}

export function couponsView() {
  const cards = newestOrders()
    .filter((order) => order.coupon_code)
    .map(couponCard);
  return personalList(t.myCoupons, cards, empty("ticket", t.noCoupons, t.noCouponsHint, browse()));
}

/**
 * @param {string} title
 * @param {View[]} cards
 * @param {View} nothing
 */
function personalList(title, cards, nothing) {
  const content = () => {
    if (!session.shopperId) {
      return empty(
        "user",
        t.signInFirst,
        session.expired ? t.loginExpired : t.signInFirstHint,
        button("primary", common.signIn, openAccountDialog),
      );
    }
    if (cards.length) return [notice("warning", ordersPoller.problem && t.stale), div("cards", cards)];
    if (orders.loaded) return nothing;
    return ordersPoller.problem ? empty("alert", t.unreachable, t.retrying) : loading();
  };
  return div("stack", h("h1", null, title), content());
}
