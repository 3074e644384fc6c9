// "My orders" and "My coupons".
import { common } from "../shared/text.js";
import { div, h } from "../shared/view.js";
import { button, empty, linkButton } from "../shared/widgets.js";
import { openAccountDialog } from "./account-dialog.js";
import { catalog } from "./catalog.js";
import { claims } from "./claims.js";
import { couponCards } from "./coupon-card.js";
import { entriesIn, entriesPoller } from "./entries.js";
import { entryCard } from "./entry-card.js";
import { notKnown } from "./not-known.js";
import { orderCard, pendingCard } from "./order-card.js";
import { newestOrders, orders, ordersPoller } from "./orders.js";
import { session, sessionPoller } from "./session.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */

const browse = () => linkButton("primary", t.browse, "#/");

export function ordersView() {
  const pending = claims.underWay.filter((claim) => !orders.byId.has(claim.orderId ?? ""));
  // An entry that has won is shown as its order.
  const entries = (catalog.value ?? []).flatMap((sale) =>
    (entriesIn(sale) ?? [])
      .filter(({ status }) => status !== "won" && status !== "withdrawn")
      .map((entry) => entryCard(sale, entry)),
  );
  const cards = [...pending.map(pendingCard), ...newestOrders().map(orderCard)];
  const unread = session.shopperId ? (catalog.value ?? []).filter((sale) => !entriesIn(sale)) : [];
  const failure = unread.map((sale) => entriesPoller(sale.id).problem).find(Boolean);
  const hasEntries = entries.length > 0 || Boolean(failure);
  const known = catalog.value && unread.length === 0;
  const nothing =
    !hasEntries && (known ? empty("receipt", t.noOrders, t.noOrdersHint, browse()) : notKnown(catalog.problem));
  return div(
    "stack",
    personalList(t.myOrders, cards, nothing),
    hasEntries && [h("h2", null, t.myEntries), div("cards", entries), failure && notKnown(failure)],
  );
}

export function couponsView() {
  const cards = newestOrders().flatMap(couponCards);
  return personalList(t.myCoupons, cards, empty("ticket", t.noCoupons, t.noCouponsHint, browse()));
}

/**
 * @param {string} title
 * @param {View[]} cards
 * @param {View} nothing
 */
function personalList(title, cards, nothing) {
  const content = () => {
    if (!session.shopperId) return sessionPoller.value ? signedOut() : notKnown(sessionPoller.problem);
    if (cards.length) return div("cards", cards);
    return ordersPoller.value && !ordersPoller.problem ? nothing : notKnown(ordersPoller.problem);
  };
  return div("stack", h("h1", null, title), content());
}

function signedOut() {
  const hint = session.expired ? t.loginExpired : t.signInFirstHint;
  return empty("user", t.signInFirst, hint, button("primary", common.signIn, openAccountDialog));
}
