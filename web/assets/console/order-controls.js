// The buttons that cancel and refund an order.
import { ask } from "../shared/dialog.js";
import { formatExactTime } from "../shared/format.js";
import { formatMoney } from "../shared/money.js";
import { h, p } from "../shared/view.js";
import { button, field } from "../shared/widgets.js";
import { call } from "./admin.js";
import { act } from "./feedback.js";
import { refreshResources } from "./resource.js";
import { t } from "./text.js";

/** @import { AdminOrder } from "./types.js" */

/**
 * @param {AdminOrder} order
 * @param {"cancel" | "refund"} action
 * @param {object} [json]
 */
function close({ id }, action, json) {
  act(id, async () => {
    /** @type {{replayed?: boolean, closed_at: string}} */
    const reply = await call(`/orders/${id}/${action}`, { method: "POST", json }).finally(refreshResources);
    if (reply.replayed) return { tone: "warning", text: t.alreadyDone(formatExactTime(reply.closed_at)) };
    return action === "cancel" ? t.orderCancelled : t.orderRefunded;
  });
}

/** @param {AdminOrder} order */
export function closeButton(order) {
  if (order.status === "unpaid") return button("small", t.cancelOrder, () => askToCancel(order));
  return order.status === "confirmed" && button("small", t.refund, () => askToRefund(order));
}

/** @param {AdminOrder} order */
const summary = (order) => h("b", null, t.orderSummary(order.shopper_id, formatMoney(order.amount, order.currency)));

/** @param {AdminOrder} order */
function askToCancel(order) {
  ask({
    title: t.cancelQuestion(order.id),
    explanation: t.cancelHint,
    fields: summary(order),
    yes: t.cancelOrder,
    proceed: () => close(order, "cancel"),
  });
}

/** @param {AdminOrder} order */
function askToRefund(order) {
  const spent = order.redeemed_at !== null;
  const restock = h("input", { type: "checkbox", name: "restock", defaultChecked: !spent, disabled: spent });
  ask({
    title: t.refundQuestion(order.id),
    explanation: t.refundHint,
    fields: [
      summary(order),
      h("label", { class: "actions" }, restock, t.restock),
      spent && p("hint", t.couponSpent),
      field(t.reason, h("input", { name: "reason", maxLength: 300 })),
    ],
    yes: t.refund,
    proceed: (value) => close(order, "refund", { restock: value("restock") !== "", reason: value("reason") }),
  });
}
