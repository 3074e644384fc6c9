// Where each sale and item stands on the page. It keeps its place, so that no button moves under a finger.

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */

/** @type {Map<string, ShopActivity>} in the order in which they first appeared */
const places = new Map();
/** @type {Map<string, Map<string, ShopItem>>} likewise, by sale */
const itemPlaces = new Map();
let severalAtFirst = false;

export const placedSales = () => [...places.values()];

/** The first read decides, since an index that came later would push everything down. */
export const needsIndex = () => severalAtFirst;

export function forgetPlaces() {
  places.clear();
  itemPlaces.clear();
}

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

/**
 * New items go last, unless the page shows only some anyway. One that is no longer listed stays, as unlisted.
 * @param {ShopActivity} sale
 */
export function placedItems(sale) {
  const placed = itemPlaces.get(sale.id) ?? new Map();
  const takesMore = placed.size === 0 || sale.items.length === sale.item_count;
  const listed = new Set(sale.items.map(({ id }) => id));
  for (const [id, item] of placed) if (!listed.has(id)) placed.set(id, { ...item, state: "ended", unlisted: true });
  for (const item of sale.items) if (takesMore || placed.has(item.id)) placed.set(item.id, item);
  itemPlaces.set(sale.id, placed);
  return [...placed.values()];
}
