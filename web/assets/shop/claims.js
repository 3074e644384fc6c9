// A claim's way from the button to a stored order. An entry goes the same way, as far as the line.
//
//   asking ─▶ ready ─▶ sending ─▶ queued ─▶ stored      asking: for the captcha's answer
//                         ├─▶ entered ▲                 ready: answered before the opening
//                         ├─▶ refused │                 checking: the answer was lost
//                         └─▶ checking ─▶ entered | refused
//
// Claims under way are saved in the browser, and go on after a reload.
import { browserStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";
import { clearNews, tell } from "./news.js";
import { session } from "./session.js";
import { explain, t } from "./text.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { Captcha } from "../shared/types.js" */
/** @import { Wish } from "./wishes.js" */

/**
 * @typedef {object} Progress
 * @property {"asking" | "ready" | "sending" | "checking" | "queued" | "stored" | "entered" | "refused"} phase
 * @property {string} [key] the Idempotency-Key of all its tries, so that it buys once
 * @property {number} [sentAt] by the server's clock
 * @property {string[]} [earlierIds] the orders and entries that the shopper had before it
 * @property {string} [orderId]
 * @property {string} [entryId]
 * @property {boolean} [repeated] the order or entry is from an earlier claim
 * @property {boolean} [inDoubt] a request got no answer, so a later refusal settles nothing
 * @property {Problem} [problem]
 * @property {Captcha} [captcha]
 * @property {number} [step] counts changes of phase, so that a wait can tell it is out of date
 *
 * @typedef {Wish & Progress} Claim
 */

export const claims = {
  /** @type {Claim[]} */
  underWay: [],
  /** @type {Claim | null} the one in the dialog */
  shown: null,
};

/** @param {Claim | null} claim */
export function showClaim(claim) {
  claims.shown = claim;
  clearNews();
}

/**
 * @param {string | null} shopperId
 * @returns {Claim[]}
 */
export const savedClaims = (shopperId) => browserStorage.read(`underway.${shopperId}`, []);

/**
 * Saves or drops one claim, and leaves those of the shopper's other tabs.
 * @param {string | null} shopperId
 * @param {Claim} claim
 * @param {boolean} underWay
 */
export function save(shopperId, claim, underWay) {
  const saved = savedClaims(shopperId).filter((other) => other.key !== claim.key);
  if (underWay) saved.push({ ...claim, captcha: undefined, problem: undefined });
  browserStorage.write(`underway.${shopperId}`, saved.length ? saved : null);
}

/**
 * Moves a claim on.
 * @param {Claim} claim
 * @param {Claim["phase"]} phase
 * @returns {() => boolean} whether the claim is still in this phase, under the same login
 */
export function advance(claim, phase) {
  const { shopperId, login } = session;
  const step = (claim.step ?? 0) + 1;
  Object.assign(claim, { phase, step });
  claims.underWay = claims.underWay.filter((other) => other !== claim);
  const underWay = phase === "sending" || phase === "checking" || phase === "queued";
  if (underWay) claims.underWay.push(claim);
  save(shopperId, claim, underWay);
  redraw();
  return () => claim.step === step && session.login === login;
}

/**
 * Ends a claim. The shopper hears of it even if they have closed its dialog.
 * @param {Claim} claim
 * @param {"stored" | "entered" | "refused"} phase
 * @param {string} outcome
 */
export function conclude(claim, phase, outcome) {
  advance(claim, phase);
  if (claims.shown === claim) return;
  tell(phase === "refused" ? "warning" : "success", t.about(claim.title, outcome), claim);
}

/**
 * @param {Claim} claim
 * @param {Problem} problem
 */
export function refuse(claim, problem) {
  claim.problem = problem;
  conclude(claim, "refused", explain(problem));
}
