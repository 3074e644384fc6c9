import { formatExactTime, formatTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { common } from "../shared/text.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button } from "../shared/widgets.js";
import { couponBenefit, couponFace } from "./coupon-terms.js";
import { fitted } from "./fitted.js";
import { isRehearsal, rehearsalNotice } from "./rehearsal.js";
import { t } from "./text.js";

/** @import { IssuedCoupon, Order } from "../shared/types.js" */

const mintedCode = /^[G-Z][0-9A-Z]{15}$/;

let copiedCode = "";

/**
 * The status is the server's, so the device's clock has no say.
 * @param {IssuedCoupon} coupon
 */
function statusBadge({ status }, rehearsal = false) {
  if (status !== "active") return span("badge", wordFor(common.couponStatuses, status));
  return rehearsal ? span("badge wary", t.notUsable) : span("badge good", common.couponStatuses.active);
}

/** @param {IssuedCoupon} coupon */
export const expiryOf = (coupon) => (coupon.expires_at ? t.validUntil(formatTime(coupon.expires_at)) : t.neverExpires);

/**
 * A card for each of an order's coupons.
 * @param {Order} order
 */
export function couponCards(order) {
  const terms = order.coupon_terms ?? {};
  return order.coupons.map((coupon) =>
    h(
      "article",
      { key: coupon.code, class: `coupon ${coupon.status}` },
      div(
        "spread coupon-top",
        fitted("coupon-value", couponFace(terms, order.currency)),
        statusBadge(coupon, isRehearsal(order)),
      ),
      div(
        "coupon-body",
        h("h2", null, order.item_title),
        p("muted", couponBenefit(terms, order.currency)),
        rehearsalNotice(order),
        couponCode(coupon),
        p("hint", `${t.claimedAt} ${formatExactTime(order.claimed_at)}`),
        p("hint", expiryOf(coupon)),
      ),
    ),
  );
}

/** @param {IssuedCoupon} coupon */
export function couponCode(coupon) {
  const { code, status } = coupon;
  const copy = async () => {
    copiedCode = await navigator.clipboard.writeText(code).then(
      () => code,
      () => "",
    );
    redraw();
  };
  // Groups are set apart by style alone, since a shop's own code must be copied exactly.
  const groups = (mintedCode.test(code) && code.match(/.{4}/g)) || [code];
  return div(
    `coupon-code ${status}`,
    span("unseen", t.couponCode),
    h("code", null, ...groups.map((group) => span("", group))),
    // There is no clipboard over plain HTTP. A tap on the code still selects it.
    status === "active"
      ? isSecureContext && button("small", copiedCode === code ? t.copied : t.copy, copy)
      : statusBadge(coupon),
  );
}
