// What a sale's rules allow this shopper. Only a node can tell, since the page cannot read the cookie.
import { jitter } from "../shared/poll.js";
import { stateOf } from "./catalog.js";
import { perSale } from "./per-sale.js";
import { asShopper, session } from "./session.js";

/** @import { Eligibility, ShopActivity, ShopItem } from "../shared/types.js" */

/** An ended order's units come back a moment after it, so reads stay quick for a while. */
const settlingMS = 5000;
let changedAt = -Infinity;

const pollerOf = perSale(
  /** @returns {Promise<Eligibility | null>} */
  async (saleId) => (session.shopperId ? asShopper(`/api/v1/activities/${saleId}/eligibility`) : null),
  () => jitter(performance.now() - changedAt < settlingMS ? 1000 : 30_000),
);

/** @param {ShopActivity} sale */
const hasRules = (sale) => sale.early_access || [sale, ...sale.items].some((on) => on.audience || on.max_per_shopper);

/** @param {ShopActivity} sale */
const pollerIfNeeded = (sale) => (hasRules(sale) && stateOf(sale) !== "ended" ? pollerOf(sale.id) : undefined);

/** @param {ShopActivity | undefined} sale one in which the shopper's orders have changed */
export function refreshEligibility(sale) {
  changedAt = performance.now();
  if (sale) pollerIfNeeded(sale)?.refresh();
}

/**
 * While it is not known, the page lets the shopper try.
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 */
export const eligibilityFor = (sale, item) =>
  pollerIfNeeded(sale)?.value?.items.find(({ item_id: id }) => id === item.id);

/**
 * The state as this shopper meets it: early access is only for some.
 * @param {ShopActivity} sale
 * @param {ShopItem} [item]
 */
export function stateFor(sale, item) {
  const state = stateOf(sale, item);
  return state === "early_access" && hasEarlyAccess(sale) === false ? "upcoming" : state;
}

/**
 * @param {ShopActivity} sale
 * @returns {boolean | undefined} undefined while it is not known
 */
export const hasEarlyAccess = (sale) => pollerIfNeeded(sale)?.value?.early_access;

/**
 * When an item that the shopper must wait for comes on sale.
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 */
export function opensAt(sale, item) {
  const state = stateFor(sale, item);
  if (state === "between_releases") return item.next_release_at;
  if (state !== "upcoming" || sale.draw) return undefined;
  return sale.early_access && hasEarlyAccess(sale) ? sale.early_access.starts_at : sale.starts_at;
}
