import { ask } from "../shared/dialog.js";
import { formatDuration, formatExactTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, button, notice } from "../shared/widgets.js";
import { checkoutLink, isPaying, setPaying } from "./checkout.js";
import { msUntil } from "./clock.js";
import { couponCode, expiryOf } from "./coupon-card.js";
import { couponBenefit, couponSentence } from "./coupon-terms.js";
import { facts } from "./facts.js";
import { actOnOrder, orders } from "./orders.js";
import { itemOf } from "./own-items.js";
import { picture } from "./picture.js";
import { rehearsalNotice } from "./rehearsal.js";
import { session } from "./session.js";
import { explain, formatPrice, t } from "./text.js";

/** @import { Order } from "../shared/types.js" */
/** @import { Claim } from "./claims.js" */

/** @param {Order} order */
export function orderCard(order) {
  const item = itemOf(order.activity_id, order.item_id);
  // The order's own terms count, which an edit of the sale does not change.
  const coupon = order.coupon_terms ?? undefined;
  const ending = order.closed_by === "overbook" ? t.overbooked : wordFor(t.endings, order.status, "");
  return h(
    "article",
    { key: order.id, class: "card order", "data-order": order.id },
    div(
      "order-head",
      picture({ id: order.item_id, image_url: item?.image_url, coupon }, order.currency),
      div(
        "",
        h("h3", null, order.item_title || item?.title || order.item_id),
        p("hint", order.activity_title),
        p("hint", t.times(order.quantity)),
        div("spread", span("price", formatPrice(order.amount, order.currency)), badge(order.status)),
      ),
    ),
    rehearsalNotice(order),
    failure(order),
    ending && p("muted", ending),
    refund(order),
    coupons(order),
    order.status === "unpaid" && payment(order, Boolean(item?.overbook)),
    facts([t.orderNumber, order.id], [t.claimedAt, formatExactTime(order.claimed_at)]),
  );
}

/**
 * A claim whose order cannot be read yet.
 * @param {Claim} claim
 */
export function pendingCard(claim) {
  return h(
    "article",
    { key: claim.key, class: "card order" },
    div("spread", h("h3", null, claim.title), claim.orderId && badge("queued")),
    rehearsalNotice(claim),
    p("muted", claim.orderId ? t.reserved : t.checking),
  );
}

/** @param {Order} order */
function failure(order) {
  const failed = orders.problems.get(order.id);
  if (!failed) return null;
  if (order.status === "unpaid") return notice("error", explain(failed.problem));
  return notice("warning", order.status === "confirmed" && failed.action === "cancel" && t.paidBeforeCancel);
}

/** @param {Order} order */
function refund(order) {
  const due = order.refund_due;
  if (due) return notice("warning", t.refundDue(formatMoney(due, order.refund_due_currency ?? order.currency)));
  return !order.live && !order.payment_id && isPaying(order.id) && p("hint", t.ifYouPaid);
}

/** @param {Order} order */
function coupons({ coupon_terms: terms, coupons: issued, currency, quantity, live }) {
  if (!terms || !live) return null;
  if (!issued[0]) return p("muted", couponSentence(terms, currency, quantity));
  return [p("muted", couponBenefit(terms, currency)), issued.map(couponCode), p("hint", expiryOf(issued[0]))];
}

/** @param {Order} order */
const msToPay = (order) => (order.pay_by ? msUntil(order.pay_by) : 0);

/**
 * Whether the shopper should be urged to pay.
 * @param {Order} order an unpaid one
 */
export const isPayable = (order) => msToPay(order) > 0 && !isPaying(order.id);

/**
 * @param {Order} order
 * @param {boolean} overbooked
 */
function payment(order, overbooked) {
  const left = msToPay(order);
  // A timer is not read out at every tick, though the dialog around it is a live region.
  const deadline = h(
    "div",
    { class: "spread deadline wary", role: "timer", "aria-live": "off" },
    left > 0 ? [overbooked ? t.timeToPayAtMost : t.timeToPay, h("b", null, formatDuration(left))] : t.timeIsUp,
  );
  if (isPaying(order.id)) {
    return [
      notice("info", [h("b", null, t.awaitingPayment), p("", t.awaitingPaymentHint)]),
      left > 0 && [deadline, button("", t.notPaid, () => setPaying(order.id, false))],
    ];
  }
  return [notice("warning", overbooked && t.firstToPay), deadline, left > 0 && choices(order)];
}

/** @param {Order} order */
function choices(order) {
  const disabled = orders.busy.has(order.id);
  const { demo, pay_url: payURL } = session.shop ?? {};
  const cancel = () =>
    ask({
      title: t.cancelQuestion,
      explanation: t.cancelHint,
      yes: t.cancelOrder,
      proceed: () => actOnOrder(order.id, "cancel"),
    });
  const pay = t.pay(formatMoney(order.amount, order.currency));
  const leave = () => setPaying(order.id, true);
  return [
    div(
      "actions fill",
      button("", t.cancelOrder, cancel, { disabled }),
      payURL
        ? h(
            "a",
            { class: "button primary", href: checkoutLink(payURL, order.id), onClick: leave, onAuxClick: leave },
            pay,
          )
        : demo && button("primary", pay, () => actOnOrder(order.id, "pay"), { disabled }),
    ),
    session.shop && !payURL && p("hint", demo ? t.demoPayment : t.payElsewhere),
  ];
}
