import { chinese, wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { english } from "./text-en.js";
import { simplifiedChinese } from "./text-zh.js";

export const t = chinese ? simplifiedChinese : english;

/**
 * A sentence for the shopper about a refusal or a failure.
 * @param {import("../shared/http.js").Problem} problem
 */
export function explain({ code, document: { state, reason, remaining } }) {
  if (code === "limit_reached" && remaining) return t.tooMany(remaining);
  // A state or a reason says more than the code.
  return wordFor(t.refusalDetails, state ?? reason ?? "", wordFor(t.refusals, code, t.refusals.internal));
}

/** @param {import("../shared/types.js").Order} order one that a claim has won */
export const headlineOf = ({ status }) => (status === "unpaid" ? t.won : wordFor(t.endings, status, t.yours));

/**
 * @param {number} minor
 * @param {string} currency
 */
export const formatPrice = (minor, currency) => (minor ? formatMoney(minor, currency) : common.free);
