// The items of the shopper's orders and entries.
import { find, readSale } from "./catalog.js";
import { perSale } from "./per-sale.js";

/** The list of sales has only the first items of each. */
const wholeSale = perSale(readSale, () => 600_000);

/** @type {Map<string, import("../shared/types.js").ShopItem>} so that a card keeps its terms while the catalog is not known */
const lastSeen = new Map();

/**
 * @param {string} saleId
 * @param {string} itemId
 */
export function itemOf(saleId, itemId) {
  const key = `${saleId}/${itemId}`;
  const { sale, item } = find(saleId, itemId);
  const partial = sale && sale.items.length < sale.item_count;
  const found = item ?? (partial && wholeSale(saleId).value?.items.find(({ id }) => id === itemId));
  if (found) lastSeen.set(key, found);
  return lastSeen.get(key);
}
