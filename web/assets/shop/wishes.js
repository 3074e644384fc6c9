// What the shopper has asked for. It is kept in the tab, and so outlasts a
// reload and a trip to the shop's login.
import { tabStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";
import { isRehearsal } from "./rehearsal.js";

/** @import { ShopActivity, ShopItem } from "../shared/types.js" */

/**
 * An item as the shopper saw it at the tap.
 * @typedef {object} Wish
 * @property {"claim" | "entry"} kind
 * @property {string} saleId
 * @property {string} itemId
 * @property {string} title
 * @property {number} quantity
 * @property {number} price
 * @property {string} currency
 * @property {boolean} needsCaptcha
 * @property {boolean} rehearsal
 */

const loginMS = 15 * 60_000;

/** @type {Map<string, number>} by sale and item */
const quantities = new Map(tabStorage.read("quantities", []));

/**
 * @param {string} saleId
 * @param {string} itemId
 */
export const chosenQuantity = (saleId, itemId) => quantities.get(`${saleId}/${itemId}`) ?? 1;

/**
 * @param {string} saleId
 * @param {string} itemId
 * @param {number} quantity
 */
export function chooseQuantity(saleId, itemId, quantity) {
  quantities.set(`${saleId}/${itemId}`, quantity);
  tabStorage.write("quantities", [...quantities]);
  redraw();
}

/**
 * @param {Wish["kind"]} kind
 * @param {ShopActivity} sale
 * @param {ShopItem} item
 * @param {number} quantity
 * @returns {Wish}
 */
export const wishFor = (kind, sale, item, quantity) => ({
  kind,
  saleId: sale.id,
  itemId: item.id,
  title: item.title,
  quantity,
  price: item.price,
  currency: sale.currency,
  needsCaptcha: sale.challenge === "captcha",
  rehearsal: isRehearsal(sale),
});

let postponed = tabStorage.read("wish", /** @type {{wish: Wish, until: number} | null} */ (null));

/** @param {Wish | null} wish one that goes on once the shopper has signed in */
export function postponeWish(wish) {
  postponed = wish && { wish, until: Date.now() + loginMS };
  tabStorage.write("wish", postponed);
}

export function takePostponedWish() {
  const wish = postponed && postponed.until > Date.now() ? postponed.wish : null;
  postponeWish(null);
  return wish;
}
