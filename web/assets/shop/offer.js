// What an item's button offers this shopper now, and the line of status above it.
import { formatCount, formatDuration, formatNearTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { common } from "../shared/text.js";
import { captchaLeadMS, startClaim } from "./claim-sending.js";
import { claims, showClaim } from "./claims.js";
import { msUntil } from "./clock.js";
import { eligibilityFor, hasEarlyAccess, opensAt, stateFor } from "./eligibility.js";
import { entriesIn, isWaiting } from "./entries.js";
import { standingOf } from "./entry-card.js";
import { liveOrdersIn } from "./orders.js";
import { t } from "./text.js";
import { chosenQuantity, wishFor } from "./wishes.js";

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */
/** @import { Progress } from "./claims.js" */

/**
 * @typedef {object} Offer
 * @property {string} label
 * @property {() => void} [take] without it, the button is off
 * @property {boolean} [mine] it leads to what the shopper has already
 * @property {string | false} [status]
 * @property {{quantity: number, most: number}} [choice] where a quantity can be chosen
 */

const dayMS = 86_400_000;

/**
 * A count that can be bought in one order: overbooked units come only one at a time for certain.
 * @param {ShopItem} item
 */
export const unitsLeft = (item) => item.remaining && Math.max(1, item.remaining - item.overbook);

/**
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 * @returns {Offer}
 */
export const offerOf = (sale, item) => holding(sale, item) ?? obstacle(sale, item) ?? invitation(sale, item);

/**
 * The shopper's claim, entry or order of the item, unless they may take more of it.
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 * @returns {Offer | undefined}
 */
function holding(sale, item) {
  const claim = claims.underWay.find(({ saleId, itemId }) => saleId === sale.id && itemId === item.id);
  if (claim) return { label: claim.orderId ? t.viewOrder : t.checkingShort, mine: true, take: () => showClaim(claim) };

  /** @param {Progress} progress */
  const show = (progress) => () => showClaim({ ...wishFor("claim", sale, item, 1), ...progress });
  const entry = entriesIn(sale)?.find((one) => one.item_id === item.id && isWaiting(one));
  if (entry) {
    const take = show({ phase: "entered", entryId: entry.entry_id });
    return { label: t.viewEntry, mine: true, status: standingOf(sale, entry), take };
  }
  const order = liveOrdersIn(sale).find((one) => one.item_id === item.id);
  const moreToCome = ["open", "early_access", "between_releases"].includes(stateFor(sale, item));
  if (!order || (moreToCome && eligibilityFor(sale, item)?.remaining)) return undefined;
  return { label: t.viewOrder, mine: true, take: show({ phase: "stored", orderId: order.id }) };
}

/**
 * What keeps this shopper from an item that others may take.
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 * @returns {Offer | undefined}
 */
function obstacle(sale, item) {
  if (item.unlisted && sale.item_count > sale.items.length) {
    // It may only have moved beyond those that the front page reads.
    return { label: t.viewSale, mine: true, take: () => location.assign(`#/sales/${sale.id}`) };
  }
  if (stateFor(sale, item) === "ended") return { label: common.states.ended };
  const eligibility = eligibilityFor(sale, item);
  if (eligibility?.reason) return { label: t.notEligible, status: wordFor(t.ineligible, eligibility.reason, "") };
  const oneOrder = sale.limit_scope === "activity";
  if (eligibility?.remaining === 0 || (oneOrder && liveOrdersIn(sale).length > 0)) return { label: t.limitReached };
  const sharesSlot = (/** @type {string} */ itemId) =>
    oneOrder || (item.pool && sale.items.find(({ id }) => id === itemId)?.pool === item.pool);
  const entered = entriesIn(sale)?.some((entry) => isWaiting(entry) && sharesSlot(entry.item_id));
  return entered && stateFor(sale, item) !== "open" ? { label: t.enteredElsewhere } : undefined;
}

/**
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 * @returns {Offer}
 */
function invitation(sale, item) {
  const state = stateFor(sale, item);
  const allowed = eligibilityFor(sale, item)?.remaining;
  const most = Math.min(item.max_quantity, allowed ?? item.max_per_shopper ?? sale.max_per_shopper ?? Infinity);
  // A dip in stock does not change the choice: the status says that it no longer fits.
  const quantity = Math.min(chosenQuantity(sale.id, item.id), most);
  const choice = item.max_quantity > 1 ? { quantity, most } : undefined;
  const claim = () => startClaim(wishFor("claim", sale, item, quantity));
  const enter = () => startClaim(wishFor("entry", sale, item, quantity));
  const hasSome = liveOrdersIn(sale).length > 0;
  const allowance = !!allowed && (hasSome ? t.mayTakeMore(allowed) : t.mayTake(allowed));

  if (state === "open" || state === "early_access") {
    const early = state === "early_access";
    const tooMany = quantity > unitsLeft(item) && t.onlyLeft(formatCount(unitsLeft(item)));
    const hasThis = liveOrdersIn(sale).some((order) => order.item_id === item.id);
    const label = hasThis ? t.claimMore : early ? t.claimEarly : t.claim;
    return {
      label,
      take: claim,
      choice,
      status: tooMany || allowance || (early && hasEarlyAccess(sale) && t.earlyForYou),
    };
  }
  if (state === "entering") return { label: t.enterDraw, take: enter, choice, status: t.noHurry };

  const opening = opensAt(sale, item);
  const status = waitingStatus(sale, item, opening) || allowance;
  if (opening && sale.challenge === "captcha" && msUntil(opening) < captchaLeadMS) {
    return { label: t.getReady, take: claim, choice, status };
  }
  if (item.entry_url && state !== "paused") return { label: t.joinLine, take: enter, choice, status };
  if (state === "upcoming") return { label: sale.draw ? t.entriesSoon : t.notYet, choice, status };
  return { label: wordFor(common.states, state), choice: opening ? choice : undefined, status };
}

/**
 * @param {ShopActivity} sale
 * @param {ShopItem} item one that cannot be claimed now
 * @param {string | undefined} opening
 */
function waitingStatus(sale, item, opening) {
  if (item.state === "between_releases" && opening) {
    const left = msUntil(opening);
    return left < dayMS ? t.nextRoundIn(formatDuration(left)) : t.nextRoundAt(formatNearTime(opening));
  }
  if (sale.state === "early_access" && hasEarlyAccess(sale) === false) return t.earlyNotForYou;
  return item.state === "all_held" && t.allHeldHint;
}
