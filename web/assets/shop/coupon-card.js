import { formatExactTime, formatTime } from "../shared/format.js";
import { formatMoney } from "../shared/money.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button } from "../shared/widgets.js";
import { find } from "./catalog.js";
import { msUntil } from "./clock.js";
import { t } from "./text.js";

/** @import { Order } from "../shared/types.js" */

let copiedCode = "";

/** @param {Order} order */
function statusOf(order) {
  if (order.redeemed_at) return "redeemed";
  if (order.status !== "confirmed") return "void";
  return order.coupon_expires_at && msUntil(order.coupon_expires_at) <= 0 ? "expired" : "active";
}

/** @param {Order} order one with a coupon */
export function couponCard(order) {
  const status = statusOf(order);
  return h(
    "article",
    { key: order.id, class: `coupon ${status}` },
    div(
      "spread coupon-top",
      span("coupon-value", formatMoney(order.coupon_value ?? 0, order.currency, { short: true })),
      span(`badge ${status === "active" ? "good" : ""}`, t.couponStatuses[status]),
    ),
    div(
      "coupon-body",
      h("h2", null, find(order.activity_id, order.item_id).item?.title ?? order.item_id),
      couponCode(order),
      p("hint", `${t.claimedAt} ${formatExactTime(order.claimed_at)}`),
      p("hint", order.coupon_expires_at ? t.validUntil(formatTime(order.coupon_expires_at)) : t.neverExpires),
    ),
  );
}

/** @param {Order} order */
export function couponCode(order) {
  const code = order.coupon_code;
  if (!code) return null;
  const copy = async () => {
    copiedCode = await navigator.clipboard.writeText(code).then(
      () => code,
      () => "",
    );
    redraw();
  };
  // There is no clipboard over plain HTTP. A tap on the code still selects it.
  const canCopy = statusOf(order) === "active" && isSecureContext;
  return div(
    "coupon-code",
    span("unseen", t.couponCode),
    h("code", null, code.replace(/(.{4})(?=.)/g, "$1-")),
    canCopy && button("small", copiedCode === code ? t.copied : t.copy, copy),
  );
}
