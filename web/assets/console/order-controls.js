// The buttons that cancel and refund an order.
import { formatMoney } from "../shared/money.js";
import { h, p } from "../shared/view.js";
import { button, field } from "../shared/widgets.js";
import { call } from "./admin.js";
import { askFirst, unlessRepeated } from "./feedback.js";
import { checkbox, rehearsalBadge } from "./parts.js";
import { refreshResources } from "./resource.js";
import { t } from "./text.js";

/** @import { AdminOrder, Repeatable } from "./types.js" */

/**
 * @param {AdminOrder} order
 * @param {"cancel" | "refund"} action
 * @param {object} [json]
 */
async function close({ id }, action, json) {
  /** @type {Repeatable} */
  const reply = await call(`/orders/${id}/${action}`, { method: "POST", json }).finally(refreshResources);
  return unlessRepeated(reply, action === "cancel" ? t.orderCancelled : t.orderRefunded);
}

/** @param {AdminOrder} order */
export function closeButton(order) {
  if (order.status === "unpaid") return button("small", t.cancelOrder, () => askToCancel(order));
  return order.status === "confirmed" && button("small", t.refund, () => askToRefund(order));
}

/** @param {AdminOrder} order its amount is all that was paid */
function summary(order) {
  const { shopper_id: shopper, amount, extra_amount: extra = 0, currency } = order;
  return [
    p("", h("b", null, t.orderSummary(shopper, formatMoney(amount + extra, currency))), " ", rehearsalBadge(order)),
    extra > 0 && p("hint", t.includesExtra(formatMoney(extra, currency))),
  ];
}

/** @param {AdminOrder} order */
function askToCancel(order) {
  const question = {
    title: t.cancelQuestion(order.id),
    explanation: t.cancelHint,
    fields: summary(order),
    yes: t.cancelOrder,
  };
  askFirst(question, () => close(order, "cancel"));
}

/** @param {AdminOrder} order */
function askToRefund(order) {
  const spent = order.redeemed_at !== null;
  const question = {
    title: t.refundQuestion(order.id),
    explanation: t.refundHint,
    fields: [
      summary(order),
      checkbox(t.restock, { name: "restock", defaultChecked: !spent, disabled: spent }),
      spent && p("hint", t.couponSpent),
      field(t.reason, h("input", { name: "reason", maxLength: 300 })),
    ],
    yes: t.refund,
  };
  askFirst(question, (value) => close(order, "refund", { restock: value("restock") !== "", reason: value("reason") }));
}
