// From a wish to the node's answer: the login, the captcha and the request.
import { asProblem, Problem } from "../shared/http.js";
import { sleep } from "../shared/poll.js";
import { redraw } from "../shared/view.js";
import { askToSignIn } from "./account-dialog.js";
import { catalog, find, readSale } from "./catalog.js";
import { checkOutcome, follow, followOrder } from "./claim-outcome.js";
import { advance, claims, refuse, save, savedClaims, showClaim } from "./claims.js";
import { serverNow } from "./clock.js";
import { opensAt, refreshEligibility } from "./eligibility.js";
import { entriesIn, isWaiting } from "./entries.js";
import { orders } from "./orders.js";
import { asShopper, session, sessionEvents } from "./session.js";
import { takePostponedWish } from "./wishes.js";

/** @import { Captcha, ShopActivity, ShopItem } from "../shared/types.js" */
/** @import { Taken } from "./claim-outcome.js" */
/** @import { Claim } from "./claims.js" */
/** @import { Wish } from "./wishes.js" */

const claimTimeoutMS = 10_000;
/** A captcha lasts 60 s. One that is fetched this long before an opening is still good at it. */
export const captchaLeadMS = 55_000;
const captchaRenewalMS = 58_000;
/** Refusals after which another try may well win. */
const passingRefusals = ["captcha_failed", "rate_limited", "price_changed", "wrong_code", "not_started", "not_won"];

/** @param {Problem} problem */
export const mayPass = (problem) => passingRefusals.includes(problem.code);

/** @param {Wish} wish */
export function startClaim(wish) {
  if (!session.shopperId) return askToSignIn(wish);
  const { sale } = find(wish.saleId);
  const entries = (sale && entriesIn(sale)) ?? [];
  /** @type {Claim} */
  const claim = {
    ...wishOf(wish),
    phase: "asking",
    key: crypto.getRandomValues(new Uint32Array(3)).join("-"),
    earlierIds: [
      ...[...orders.byId.values()].filter((order) => order.activity_id === wish.saleId).map(({ id }) => id),
      ...entries.filter((entry) => !isWaiting(entry)).map((entry) => entry.entry_id),
    ],
  };
  showClaim(claim);
  tryClaim(claim);
}

/**
 * @param {Wish} claim
 * @returns {Wish} without the progress of a claim
 */
const wishOf = ({ kind, saleId, itemId, title, quantity, price, currency, needsCaptcha, rehearsal }) => ({
  kind,
  saleId,
  itemId,
  title,
  quantity,
  price,
  currency,
  needsCaptcha,
  rehearsal,
});

/** @param {Claim} claim */
export function tryClaim(claim) {
  claim.problem = undefined;
  if (claim.needsCaptcha) askCaptcha(claim);
  else sendClaim(claim);
}

/** @param {Claim} claim */
export async function askCaptcha(claim) {
  claim.captcha = undefined;
  const current = advance(claim, "asking");
  try {
    /** @type {Captcha} */
    const captcha = await asShopper(`/api/v1/activities/${claim.saleId}/captchas`, { method: "POST" });
    if (!current()) return;
    claim.captcha = captcha;
    redraw();
    await sleep(captchaRenewalMS);
    if (claim.captcha !== captcha || claims.shown !== claim) return;
    claim.problem = new Problem(403, { code: "captcha_expired" });
    askCaptcha(claim);
  } catch (error) {
    if (current()) refuse(claim, asProblem(error));
  }
}

/** @param {Claim} claim */
export function awaitedOpening(claim) {
  const { sale, item } = find(claim.saleId, claim.itemId);
  return claim.kind === "claim" && sale && item ? opensAt(sale, item) : undefined;
}

/**
 * Sends the claim now, or at the opening if its dialog stays open until then.
 * @param {Claim} claim
 * @param {string} answer
 */
export async function answerCaptcha(claim, answer) {
  const current = advance(claim, "ready");
  const wanted = () => current() && claims.shown === claim;
  while (wanted() && awaitedOpening(claim)) await sleep(20);
  if (wanted()) sendClaim(claim, answer);
}

/**
 * @param {Claim} claim
 * @param {string} [captchaAnswer]
 */
async function sendClaim(claim, captchaAnswer) {
  const { shopperId } = session;
  const { quantity, price } = claim;
  const json = { quantity, price, captcha_id: claim.captcha?.id, captcha_answer: captchaAnswer };
  Object.assign(claim, { captcha: undefined, problem: undefined }); // Any answer spends a captcha.
  const current = advance(claim, "sending");
  try {
    const taken = await post(claim, json);
    if (current()) follow(claim, taken);
  } catch (error) {
    const problem = asProblem(error);
    if (problem.status === 401 && !claim.inDoubt && !session.shopperId) {
      save(shopperId, claim, false);
      askToSignIn(wishOf(claim));
    }
    if (current()) await hearRefusal(claim, problem, current);
  } finally {
    catalog.refresh();
    refreshEligibility(find(claim.saleId).sale);
  }
}

/**
 * An item's address changes with each round, so a stale one is looked up once more.
 * @param {Claim} claim
 * @param {object} json
 * @returns {Promise<Taken>}
 */
async function post(claim, json) {
  /** @param {ShopActivity} sale */
  const to = (sale) => {
    const item = itemIn(sale, claim);
    const url = claim.kind === "entry" ? item?.entry_url : item?.claim_url;
    if (!url) throw new Problem(409, { code: closedBecause(claim, item) });
    // The node compares only the number.
    if (sale.currency !== claim.currency) throw new Problem(409, { code: "price_changed" });
    claim.sentAt ??= serverNow();
    save(session.shopperId, claim, true);
    const headers = { "Idempotency-Key": claim.key ?? "" };
    return /** @type {Promise<Taken>} */ (asShopper(url, { method: "POST", json, headers, timeoutMS: claimTimeoutMS }));
  };
  try {
    const { sale, item } = find(claim.saleId, claim.itemId);
    return await to(sale && item ? sale : await readSale(claim.saleId));
  } catch (error) {
    if (asProblem(error).code !== "wrong_code") throw error;
    return to(await readSale(claim.saleId));
  }
}

/**
 * @param {ShopActivity} sale
 * @param {Claim} claim
 */
const itemIn = (sale, { itemId }) => sale.items.find(({ id }) => id === itemId);

/**
 * @param {Claim} claim
 * @param {ShopItem | undefined} item one that has no address for it
 */
function closedBecause(claim, item) {
  if (!item) return "not_found";
  if (item.state === "ended" || item.state === "paused") return item.state;
  return claim.kind === "entry" ? "entries_closed" : "not_started";
}

/**
 * @param {Claim} claim
 * @param {Problem} problem
 * @param {() => boolean} current
 */
async function hearRefusal(claim, problem, current) {
  if (problem.document.order_id || problem.document.entry_id) {
    claim.repeated = !claim.inDoubt;
    return follow(claim, problem.document);
  }
  if (!problem.refused || claim.inDoubt) return checkOutcome(claim, problem.refused ? problem : undefined);
  if (problem.code === "price_changed") {
    // The refusal shows the new price, and only another tap sends it.
    const sale = await readSale(claim.saleId).catch(() => undefined);
    const item = sale && itemIn(sale, claim);
    if (item) Object.assign(claim, { price: item.price, currency: sale.currency });
    if (!current()) return;
  }
  claim.needsCaptcha ||= problem.code === "captcha_failed";
  refuse(claim, problem);
  if (mayPass(problem) && claim.needsCaptcha && claims.shown === claim) askCaptcha(claim);
}

/** Picks up what a reload or a login interrupted. */
export function resumeClaims() {
  const { shown } = claims;
  if (session.expired && (shown?.phase === "asking" || shown?.phase === "ready")) askToSignIn(wishOf(shown));
  const saved = savedClaims(session.shopperId);
  claims.underWay = [];
  claims.shown = saved.at(-1) ?? null;
  for (const claim of saved) {
    if (claim.orderId) followOrder(claim, claim.orderId);
    else checkOutcome(claim);
  }
  const wish = session.shopperId && takePostponedWish();
  if (wish) startClaim(wish);
}

sessionEvents.addEventListener("change", resumeClaims);
