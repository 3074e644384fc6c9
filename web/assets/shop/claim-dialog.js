import { dialog } from "../shared/dialog.js";
import { formatDuration } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { button, field, form, notice, spinner, submitButton } from "../shared/widgets.js";
import { find } from "./catalog.js";
import { answerCaptcha, askCaptcha, awaitedOpening, mayPass, startClaim, tryClaim } from "./claim-sending.js";
import { claims, showClaim } from "./claims.js";
import { msUntil } from "./clock.js";
import { entriesPoller, isWaiting } from "./entries.js";
import { entryCard } from "./entry-card.js";
import { isPayable, orderCard } from "./order-card.js";
import { orders } from "./orders.js";
import { rehearsalNotice } from "./rehearsal.js";
import { explain, formatPrice, headlineOf, t } from "./text.js";

/** @import { View } from "../shared/view.js" */
/** @import { Claim } from "./claims.js" */

const dismiss = () => showClaim(null);

export function claimDialog() {
  const claim = claims.shown;
  if (!claim) return null;
  // What stands in the way of a claim may be of another item.
  const title = claim.repeated ? (find(claim.saleId).sale?.title ?? claim.title) : claim.title;
  const hasCard = claim.phase === "stored" || claim.phase === "entered"; // A card has its own mark.
  return dialog(
    "claim",
    title,
    dismiss,
    !hasCard && rehearsalNotice(claim),
    h("div", { class: "stack", "aria-live": "polite" }, content(claim)),
  );
}

/** @param {Claim} claim */
function content(claim) {
  switch (claim.phase) {
    case "asking":
      return [notice("error", claim.problem && explain(claim.problem)), total(claim), captchaForm(claim)];
    case "ready":
      return ready(claim);
    case "sending":
      return outcome(spinner(), t.sending[claim.kind]);
    case "checking":
      return [
        outcome(spinner(), t.checking, t.checkingHint),
        !claim.needsCaptcha && button("", t.tryAgain, () => tryClaim(claim)),
      ];
    case "queued":
      return outcome(spinner(), t.queued, t.queuedHint);
    case "stored":
      return orders.byId.has(claim.orderId ?? "")
        ? stored(claim.orderId, claim.repeated)
        : p("muted", t.refusals.not_found);
    case "entered":
      return entered(claim);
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

const tick = () => span("medallion good", icon("check"));

/** @param {Claim} claim */
function total({ quantity, price, currency }) {
  return div("spread total", span("muted", t.times(quantity)), span("price", formatPrice(price * quantity, currency)));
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
    (value) => answerCaptcha(claim, value("answer")),
    div(
      "captcha",
      h("img", { src: captcha.image, alt: t.captchaAlt, width: 240, height: 80, "data-captcha": captcha.id }),
      button("quiet small", t.anotherCaptcha, () => askCaptcha(claim)),
    ),
    field(t.captchaQuestion, answer, t.captchaHint),
    submitButton(claim.kind === "entry" ? t.enter : awaitedOpening(claim) ? t.claimAtOpening : t.claim),
  );
}

/** @param {HTMLElement | null} element */
const focus = (element) => queueMicrotask(() => element?.focus());

/** @param {Claim} claim */
function ready(claim) {
  const opening = awaitedOpening(claim);
  const left = formatDuration(opening ? msUntil(opening) : 0);
  return [
    outcome(h("b", { class: "time-left", role: "timer", "aria-live": "off" }, left), t.ready, t.readyHint),
    total(claim),
  ];
}

/**
 * @param {string | null | undefined} orderId
 * @param {boolean} [repeated]
 */
function stored(orderId, repeated) {
  const order = orders.byId.get(orderId ?? "");
  if (!order) return outcome(spinner(), t.queued, t.queuedHint);
  const goodNews = order.live && !orders.problems.has(order.id) && (order.status !== "unpaid" || isPayable(order));
  return [
    goodNews && outcome(tick(), repeated ? t.alreadyYours : headlineOf(order)),
    orderCard(order),
    order.status !== "unpaid" && button("", t.keepShopping, dismiss),
  ];
}

/** @param {Claim} claim */
function entered(claim) {
  const entry = entriesPoller(claim.saleId).value?.find(({ entry_id: id }) => id === claim.entryId);
  const { sale } = find(claim.saleId);
  if (entry?.order_id) return stored(entry.order_id);
  const headline = claim.repeated ? t.refusals.already_entered : entry?.position ? t.inLineHeadline : t.entered;
  return [
    (!entry || isWaiting(entry)) && outcome(tick(), headline),
    sale && entry && entryCard(sale, entry),
    button("", t.keepShopping, dismiss),
  ];
}

/** @param {Claim} claim */
function refused(claim) {
  const { problem } = claim;
  if (!problem) return null;
  const { item } = find(claim.saleId, claim.itemId);
  const noStock = problem.code === "sold_out" || problem.code === "insufficient_stock";
  const next =
    mayPass(problem) || !problem.refused
      ? button("primary", t.tryAgain, () => tryClaim(claim))
      : problem.code === "in_stock"
        ? button("primary", t.claim, () => startClaim({ ...claim, kind: "claim" }))
        : noStock && item?.entry_url && button("primary", t.joinLine, () => startClaim({ ...claim, kind: "entry" }));
  return [
    outcome(span("medallion", icon("alert")), t.notThisTime, explain(problem)),
    next ? [total(claim), next] : button("", t.keepShopping, dismiss),
  ];
}
