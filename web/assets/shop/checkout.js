// The orders for which the shopper has left for the shop's checkout. Its notice
// may come after they are back, and meanwhile a second payment or a cancellation would cost them.
import { browserStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";
import { lendToken } from "./session.js";

const rememberedMS = 86_400_000;

/** @returns {[string, number][]} order ids, with when the shopper left */
const departures = () => browserStorage.read("checkouts", []);

/**
 * @param {string} orderId
 * @param {boolean} paying
 */
export function setPaying(orderId, paying) {
  const others = departures().filter(([id, at]) => id !== orderId && Date.now() - at < rememberedMS);
  browserStorage.write("checkouts", paying ? [...others, [orderId, Date.now()]] : others);
  if (paying) lendToken();
  redraw();
}

/**
 * @param {string} orderId
 * @returns {number} Infinity if the shopper has not gone to pay for it
 */
export const msSinceCheckout = (orderId) =>
  Date.now() - (departures().find(([id]) => id === orderId)?.[1] ?? -Infinity);

/** @param {string} orderId */
export const isPaying = (orderId) => msSinceCheckout(orderId) < rememberedMS;

/**
 * @param {string} payURL
 * @param {string} orderId
 */
export function checkoutLink(payURL, orderId) {
  const url = new URL(payURL);
  url.searchParams.set("order_id", orderId);
  return url.href;
}
