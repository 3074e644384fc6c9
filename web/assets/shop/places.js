// Where each sale and item stands on the page. It keeps its place, so that no button moves under a finger.
import { keepPlaces } from "../shared/places.js";

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */

/** @type {Map<string, ShopActivity>} in the order in which they first appeared */
const places = new Map();
/** @type {Map<string, ShopItem[]>} by sale */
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
 * @param {ShopActivity} sale
 * @param {boolean} last whether no other sale stands below it
 */
export function placedItems(sale, last) {
  const items = keepPlaces(itemPlaces.get(sale.id) ?? [], sale.items, last && sale.items.length === sale.item_count);
  itemPlaces.set(sale.id, items);
  return items.map((item) => (item.unlisted ? { ...item, state: /** @type {const} */ ("ended") } : item));
}
