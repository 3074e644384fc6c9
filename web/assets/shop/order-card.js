import { ask } from "../shared/dialog.js";
import { formatDuration, formatExactTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, button, linkButton, notice } from "../shared/widgets.js";
import { find } from "./catalog.js";
import { msUntil } from "./clock.js";
import { couponCode } from "./coupon-card.js";
import { actOnOrder, orders } from "./orders.js";
import { picture } from "./picture.js";
import { session } from "./session.js";
import { explain, t } from "./text.js";

/** @import { Order } from "../shared/types.js" */

/** @param {Order} order */
export function orderCard(order) {
  const { item } = find(order.activity_id, order.item_id);
  const problem = orders.problems.get(order.id);
  // The order's own terms count, which an edit of the sale does not change.
  const coupon = order.coupon_value ? { value: order.coupon_value } : undefined;
  const ending = order.closed_by === "overbook" ? t.overbooked : wordFor(t.endings, order.status, "");
  return h(
    "article",
    { key: order.id, class: "card order", "data-order": order.id },
    div(
      "order-head",
      picture({ id: order.item_id, image_url: item?.image_url, coupon }, order.currency),
      div(
        "",
        h("h3", null, item?.title ?? order.item_id),
        p("hint", t.times(order.quantity)),
        div(
          "spread",
          span("price", order.amount ? formatMoney(order.amount, order.currency) : common.free),
          badge(order.status),
        ),
      ),
    ),
    ending && p("muted", ending),
    order.status === "confirmed" && couponCode(order),
    order.status === "unpaid" && [notice("error", problem && explain(problem)), payment(order)],
    h(
      "dl",
      { class: "hint facts" },
      h("dt", null, t.orderNumber),
      h("dd", null, order.id),
      h("dt", null, t.claimedAt),
      h("dd", null, formatExactTime(order.claimed_at)),
    ),
  );
}

/** @param {Order} order */
function payment(order) {
  const left = order.pay_by ? msUntil(order.pay_by) : 0;
  const disabled = orders.busy.has(order.id);
  const { demo, pay_url: payURL } = session.shop ?? {};
  const cancel = () =>
    ask({
      title: t.cancelQuestion,
      explanation: t.cancelHint,
      yes: t.cancelOrder,
      proceed: () => actOnOrder(order.id, "cancel"),
    });
  const amount = formatMoney(order.amount, order.currency);
  return [
    // A timer is not read out at every tick, though the dialog around it is a live region.
    h(
      "div",
      { class: "spread deadline wary", role: "timer", "aria-live": "off" },
      left > 0 ? [t.timeToPay, h("b", null, formatDuration(left))] : t.timeIsUp,
    ),
    div(
      "actions fill",
      button("", t.cancelOrder, cancel, { disabled }),
      payURL
        ? linkButton("primary", t.pay(amount), checkoutLink(payURL, order))
        : demo && button("primary", t.pay(amount), () => actOnOrder(order.id, "pay"), { disabled }),
    ),
    !payURL && p("hint", demo ? t.demoPayment : t.payElsewhere),
  ];
}

/**
 * @param {string} payURL
 * @param {Order} order
 */
function checkoutLink(payURL, order) {
  const url = new URL(payURL);
  url.searchParams.set("order_id", order.id);
  return url.href;
}
