import { dialog } from "../shared/dialog.js";
import { icon } from "../shared/icons.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button, field, form, notice, spinner, submitButton } from "../shared/widgets.js";
import { find } from "./catalog.js";
import { askCaptcha, claims, mayPass, needsCaptcha, sendClaim, tryClaim } from "./claims.js";
import { orderCard } from "./order-card.js";
import { orders } from "./orders.js";
import { explain, t } from "./text.js";

/** @import { View } from "../shared/view.js" */
/** @import { Claim } from "./claims.js" */

function dismiss() {
  claims.shown = null;
  redraw();
}

export function claimDialog() {
  const claim = claims.shown;
  if (!claim) return null;
  const title = find(claim.saleId, claim.itemId).item?.title ?? claim.itemId;
  return dialog("claim", title, dismiss, h("div", { class: "stack", "aria-live": "polite" }, content(claim)));
}

/** @param {Claim} claim */
function content(claim) {
  switch (claim.phase) {
    case "asking":
      return [notice("error", claim.problem && explain(claim.problem)), total(claim), captchaForm(claim)];
    case "sending":
      return outcome(spinner(), t.sending);
    case "checking":
      return [
        outcome(spinner(), t.checking, t.checkingHint),
        !needsCaptcha(claim) && button("", t.tryAgain, () => tryClaim(claim)),
      ];
    case "queued":
      return outcome(spinner(), t.queued, t.queuedHint);
    case "stored":
      return stored(claim);
    case "refused":
      return refused(claim);
  }
}

/**
 * @param {View} symbol
 * @param {string} headline
 * @param {string} [sentence]
 */
function outcome(symbol, headline, sentence) {
  return div("outcome", symbol, h("h3", null, headline), sentence && p("muted", sentence));
}

/** @param {Claim} claim */
function total(claim) {
  const { sale, item } = find(claim.saleId, claim.itemId);
  if (!sale || !item) return null;
  const amount = item.price * claim.quantity;
  return div(
    "spread total",
    span("muted", t.times(claim.quantity)),
    span("price", amount ? formatMoney(amount, sale.currency) : common.free),
  );
}

/** @param {Claim} claim */
function captchaForm(claim) {
  const { captcha } = claim;
  if (!captcha) return outcome(spinner(), common.loading);
  const answer = h("input", {
    key: captcha.id,
    name: "answer",
    required: true,
    inputMode: "numeric",
    autocomplete: "off",
    maxLength: 8,
    ref: focus,
  });
  return form(
    "stack",
    (value) => sendClaim(claim, value("answer")),
    div(
      "captcha",
      h("img", { src: captcha.image, alt: t.captchaAlt, width: 240, height: 80, "data-captcha": captcha.id }),
      button("quiet small", t.anotherCaptcha, () => askCaptcha(claim)),
    ),
    field(t.captchaQuestion, answer, t.captchaHint),
    submitButton(t.claim),
  );
}

/** @param {HTMLElement | null} element */
const focus = (element) => queueMicrotask(() => element?.focus());

/** @param {Claim} claim */
function stored(claim) {
  const order = orders.byId.get(claim.orderId ?? "");
  if (!order) return null;
  const headline = claim.repeated ? t.alreadyYours : order.status === "unpaid" ? t.won : t.yours;
  return [
    order.live && outcome(span("medallion good", icon("check")), headline),
    orderCard(order),
    order.status !== "unpaid" && button("", t.keepShopping, dismiss),
  ];
}

/** @param {Claim} claim */
function refused(claim) {
  const { problem } = claim;
  if (!problem) return null;
  const retry = mayPass(problem) || !problem.refused;
  return [
    outcome(span("medallion", icon("alert")), t.notThisTime, explain(problem)),
    retry && total(claim),
    retry ? button("primary", t.tryAgain, () => tryClaim(claim)) : button("", t.keepShopping, dismiss),
  ];
}
