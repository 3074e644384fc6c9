// A coupon's terms in plain words.
import { formatSpan, formatTime } from "../shared/format.js";
import { formatMoney } from "../shared/money.js";
import { t } from "./text.js";

/** @import { CouponTerms } from "../shared/types.js" */

/**
 * @param {number | undefined} minor
 * @param {string} currency
 */
const money = (minor, currency) => formatMoney(minor ?? 0, currency, { short: true });

/**
 * What fits on the picture of a ticket.
 * @param {CouponTerms} terms
 * @param {string} currency
 */
export function couponFace(terms, currency) {
  if (terms.free_shipping) return t.freeShipping;
  return terms.percent ? t.percentOff(terms.percent) : money(terms.value, currency);
}

/**
 * What it takes off, and when: "15% off orders of $199 or more, at most $50."
 * @param {CouponTerms} terms
 * @param {string} currency
 */
export function couponBenefit(terms, currency) {
  const face = couponFace(terms, currency);
  return t.couponBenefit(
    terms.value ? t.amountOff(face) : face,
    terms.min_spend ? money(terms.min_spend, currency) : "",
    terms.max_value ? money(terms.max_value, currency) : "",
  );
}

/**
 * All that a shopper should know before they claim or pay.
 * @param {CouponTerms} terms
 * @param {string} currency
 * @param {number} units the most that the order may have
 */
export function couponSentence(terms, currency, units) {
  const span = terms.valid_for_seconds ? formatSpan(terms.valid_for_seconds) : "";
  const until = terms.expires_at ? formatTime(terms.expires_at) : "";
  return [
    couponBenefit(terms, currency),
    t.couponValidity(span, until),
    units > 1 ? (terms.per === "unit" ? t.couponPerUnit : t.couponPerOrder) : "",
  ]
    .join(t.betweenSentences)
    .trim();
}
