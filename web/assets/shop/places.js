// Where each sale stands on the page. A sale keeps its place, so that no button moves under a finger.

/** @import { ShopActivity } from "../shared/types.js" */

/** @type {Map<string, ShopActivity>} in the order in which they first appeared */
const places = new Map();
let severalAtFirst = false;

export const placedSales = () => [...places.values()];

/** The first read decides, since an index that came later would push everything down. */
export const needsIndex = () => severalAtFirst;

export const forgetPlaces = () => places.clear();

/**
 * New sales go last, running ones before the rest. One that is no longer listed stays, as ended.
 * @param {ShopActivity[]} listed
 */
export function place(listed) {
  if (places.size === 0) severalAtFirst = listed.length > 1;
  for (const sale of placedSales()) places.set(sale.id, { ...sale, state: "ended", ends_at: sale.server_time });
  const rank = (/** @type {ShopActivity} */ { state }) => ["upcoming", "ended"].indexOf(state);
  listed.sort((a, b) => rank(a) - rank(b) || Date.parse(a.starts_at) - Date.parse(b.starts_at));
  for (const sale of listed) places.set(sale.id, sale);
}
