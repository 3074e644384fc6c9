// Where each sale and item stands on the page. It keeps its place, so that no button moves under a finger.
import { keepPlaces } from "../shared/places.js";

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */

/** @type {ShopActivity[]} in the order in which they first appeared */
let places = [];
/** @type {Map<string, ShopItem[]>} by sale */
const itemPlaces = new Map();
let severalAtFirst = false;

export const placedSales = () =>
  places.map((sale) =>
    sale.unlisted ? { ...sale, state: /** @type {const} */ ("ended"), ends_at: sale.server_time } : sale,
  );

/** The first read decides, since an index that came later would push everything down. */
export const needsIndex = () => severalAtFirst;

export function forgetPlaces() {
  places = [];
  itemPlaces.clear();
}

/**
 * New sales go last, running ones before the rest. One that is no longer listed stays, as ended.
 * @param {ShopActivity[]} listed
 */
export function place(listed) {
  if (places.length === 0) severalAtFirst = listed.length > 1;
  const rank = (/** @type {ShopActivity} */ { state }) => ["upcoming", "ended"].indexOf(state);
  listed.sort((a, b) => rank(a) - rank(b) || Date.parse(a.starts_at) - Date.parse(b.starts_at));
  places = keepPlaces(places, listed);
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
