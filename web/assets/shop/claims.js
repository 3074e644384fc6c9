// A claim's way from the button to a stored order:
//
//   asking ─▶ sending ─▶ queued ─▶ stored      asking: for the captcha's answer
//                ├─▶ refused  ▲
//                └─▶ checking ┴─▶ refused      checking: the answer was lost
//
// Claims under way are saved in the browser, and go on after a reload.
import { asProblem, Problem } from "../shared/http.js";
import { jitter, sleep } from "../shared/poll.js";
import { browserStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";
import { whenSignedIn } from "./account-dialog.js";
import { catalogPoller, find } from "./catalog.js";
import { keepOrder, ordersPoller } from "./orders.js";
import { asShopper, session, sessionEvents } from "./session.js";

/** @import { Captcha, Holder, Order, Page } from "../shared/types.js" */

/** The API's list of live claims is final 5 s after a node took the request. */
const finalAfterMS = 6000;
const claimTimeoutMS = 10_000;
const captchaRenewalMS = 55_000;
/** Refusals after which another try may well win. */
const passingRefusals = ["captcha_failed", "rate_limited", "price_changed", "wrong_code", "not_started", "not_won"];

/**
 * @typedef {object} Claim
 * @property {string} saleId
 * @property {string} itemId
 * @property {number} quantity
 * @property {"asking" | "sending" | "checking" | "queued" | "stored" | "refused"} phase
 * @property {string} [orderId]
 * @property {boolean} [repeated] the order is from an earlier claim
 * @property {boolean} [inDoubt] a request got no answer, so a later refusal settles nothing
 * @property {Problem} [problem]
 * @property {Captcha} [captcha]
 * @property {number} [step] counts changes of phase, so that a wait can tell it is out of date
 */

export const claims = {
  /** @type {Claim[]} */
  underWay: [],
  /** @type {Claim | null} the one in the dialog */
  shown: null,
};

/** @param {Problem} problem */
export const mayPass = (problem) => passingRefusals.includes(problem.code);

/**
 * @param {string | null} shopperId
 * @returns {Claim[]}
 */
const savedClaims = (shopperId) => JSON.parse(browserStorage.get(`claims.${shopperId}`) ?? "[]");

/**
 * Saves or drops one claim, and leaves those of the shopper's other tabs.
 * @param {string | null} shopperId
 * @param {Claim} claim
 * @param {boolean} underWay
 */
function save(shopperId, claim, underWay) {
  const saved = savedClaims(shopperId).filter(
    (other) => other.saleId !== claim.saleId || other.itemId !== claim.itemId,
  );
  if (underWay) saved.push(claim);
  browserStorage.set(
    `claims.${shopperId}`,
    saved.length ? JSON.stringify(saved, ["saleId", "itemId", "quantity", "orderId"]) : null,
  );
}

/**
 * Moves a claim on.
 * @param {Claim} claim
 * @param {Claim["phase"]} phase
 * @returns {() => boolean} whether the claim is still in this phase, for the same shopper
 */
function enter(claim, phase) {
  const shopperId = session.shopperId;
  const step = (claim.step ?? 0) + 1;
  Object.assign(claim, { phase, step });
  claims.underWay = claims.underWay.filter((other) => other !== claim);
  const underWay = phase === "sending" || phase === "checking" || phase === "queued";
  if (underWay) claims.underWay.push(claim);
  save(shopperId, claim, underWay);
  redraw();
  return () => claim.step === step && session.shopperId === shopperId;
}

/**
 * @param {string} saleId
 * @param {string} itemId
 * @param {number} quantity
 */
export function startClaim(saleId, itemId, quantity) {
  claims.shown = { saleId, itemId, quantity, phase: "asking" };
  tryClaim(claims.shown);
}

/** @param {Claim} claim */
export function tryClaim(claim) {
  claim.problem = undefined;
  if (needsCaptcha(claim)) askCaptcha(claim);
  else sendClaim(claim);
}

/** @param {Claim} claim */
export const needsCaptcha = (claim) => find(claim.saleId).sale?.challenge === "captcha";

/** @param {Claim} claim */
export async function askCaptcha(claim) {
  claim.captcha = undefined;
  const current = enter(claim, "asking");
  try {
    /** @type {Captcha} */
    const captcha = await asShopper(`/api/v1/activities/${claim.saleId}/captchas`, { method: "POST" });
    if (!current()) return;
    claim.captcha = captcha;
    redraw();
    await sleep(captchaRenewalMS);
    if (current() && claims.shown === claim) askCaptcha(claim);
  } catch (error) {
    if (current()) refuse(claim, asProblem(error));
  }
}

/**
 * @param {Claim} claim
 * @param {string} [captchaAnswer]
 */
export async function sendClaim(claim, captchaAnswer) {
  const { item } = find(claim.saleId, claim.itemId);
  const { shopperId } = session;
  const captchaId = claim.captcha?.id;
  Object.assign(claim, { captcha: undefined, problem: undefined }); // Any answer spends a captcha.
  const current = enter(claim, "sending");
  try {
    if (!item?.claim_url) throw new Problem(409, { code: item?.state === "upcoming" ? "not_started" : "ended" });
    const json = { quantity: claim.quantity, price: item.price, captcha_id: captchaId, captcha_answer: captchaAnswer };
    /** @type {{order_id: string}} */
    const won = await asShopper(item.claim_url, { method: "POST", json, timeoutMS: claimTimeoutMS });
    if (current()) followOrder(claim, won.order_id);
  } catch (error) {
    const problem = asProblem(error);
    if (problem.status === 401 && !claim.inDoubt && !session.shopperId) {
      save(shopperId, claim, false);
      whenSignedIn(() => startClaim(claim.saleId, claim.itemId, claim.quantity));
    }
    if (!current()) return;
    if (problem.document.order_id) {
      claim.repeated = !claim.inDoubt;
      followOrder(claim, problem.document.order_id);
    } else if (!problem.refused || claim.inDoubt) {
      checkOutcome(claim, problem.refused ? problem : undefined);
    } else {
      refuse(claim, problem);
      if (mayPass(problem) && needsCaptcha(claim)) askCaptcha(claim);
    }
  } finally {
    catalogPoller.refresh();
  }
}

/**
 * @param {Claim} claim
 * @param {Problem} problem
 */
function refuse(claim, problem) {
  claim.problem = problem;
  enter(claim, "refused");
}

/**
 * Polls, ever more slowly, until a read settles the matter or is refused.
 * @param {Claim} claim
 * @param {() => boolean} current
 * @param {() => Promise<void>} read
 */
async function persist(claim, current, read) {
  for (let delay = 200; current(); delay = Math.min(delay * 1.5, 3000)) {
    await sleep(jitter(delay));
    try {
      if (current()) await read();
    } catch (error) {
      const problem = asProblem(error);
      if (current() && problem.refused && problem.status !== 429) refuse(claim, problem);
    }
  }
}

/**
 * @param {Claim} claim
 * @param {Problem} verdict what to say if the claim did not win
 */
function checkOutcome(claim, verdict = new Problem(409, { code: "not_won" })) {
  claim.inDoubt = true;
  const current = enter(claim, "checking");
  const finalAt = performance.now() + finalAfterMS;
  persist(claim, current, async () => {
    const final = performance.now() >= finalAt;
    /** @type {Page<Holder>} */
    const live = await asShopper(`/api/v1/activities/${claim.saleId}/claims?limit=1000`);
    const won = live.data.find((holder) => holder.item_id === claim.itemId);
    if (!current()) return;
    if (won) {
      followOrder(claim, won.order_id);
    } else if (final) {
      claim.inDoubt = false;
      refuse(claim, verdict);
    }
  });
}

/**
 * @param {Claim} claim
 * @param {string} orderId
 */
function followOrder(claim, orderId) {
  claim.orderId = orderId;
  const current = enter(claim, "queued");
  persist(claim, current, async () => {
    /** @type {Order} */
    const order = await asShopper(`/api/v1/orders/${orderId}`);
    keepOrder(order);
    if (order.status === "queued" || !current()) return;
    enter(claim, "stored");
    ordersPoller.refresh();
  });
}

/** Picks up the shopper's claims that a reload or a new login interrupted. */
export function resumeClaims() {
  const saved = savedClaims(session.shopperId);
  claims.underWay = [];
  claims.shown = saved.at(-1) ?? null;
  for (const claim of saved) {
    if (claim.orderId) followOrder(claim, claim.orderId);
    else checkOutcome(claim);
  }
}

sessionEvents.addEventListener("change", resumeClaims);
