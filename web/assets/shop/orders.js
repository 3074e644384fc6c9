// The shopper's orders.
import { asProblem, fetchAll } from "../shared/http.js";
import { jitter, Poller } from "../shared/poll.js";
import { redraw } from "../shared/view.js";
import { msUntil, observeServerTime } from "./clock.js";
import { asShopper, session, sessionEvents } from "./session.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { Order, Page, ShopActivity } from "../shared/types.js" */

export const orders = {
  loaded: false,
  /** @type {Map<string, Order>} */
  byId: new Map(),
  /** @type {Set<string>} orders with a payment or cancellation under way */
  busy: new Set(),
  /** @type {Map<string, Problem>} why an order's last action failed */
  problems: new Map(),
};

export const ordersPoller = new Poller(readOrders, () => {
  const deadlines = unpaidOrders().map((order) => (order.pay_by ? msUntil(order.pay_by) : 0));
  return jitter(Math.min(30_000, ...deadlines.map((ms) => (ms < 5000 ? 1500 : 4000))));
});

async function readOrders() {
  const reader = session.shopperId;
  if (!reader) return;
  const stored = await fetchAll("/api/v1/orders", (url) => /** @type {Promise<Page<Order>>} */ (asShopper(url)));
  for (const order of stored) keepOrder(order);
  orders.loaded = reader === session.shopperId;
}

sessionEvents.addEventListener("change", () => {
  orders.loaded = false;
  orders.byId.clear();
  orders.problems.clear();
  ordersPoller.refresh();
});

/** @param {Order} order */
const progressOf = (order) => (order.live ? ["queued", "unpaid", "confirmed"].indexOf(order.status) : 3);

/**
 * Replies can overtake each other. An order never goes back, so an earlier status is dropped.
 * @param {Order} order
 */
export function keepOrder(order) {
  observeServerTime(order.server_time);
  const known = orders.byId.get(order.id);
  if (order.shopper_id === session.shopperId && (!known || progressOf(order) >= progressOf(known)))
    orders.byId.set(order.id, order);
  redraw();
}

export const newestOrders = () =>
  [...orders.byId.values()].sort((a, b) => Date.parse(b.claimed_at) - Date.parse(a.claimed_at));

export const unpaidOrders = () => newestOrders().filter((order) => order.status === "unpaid");

/**
 * The live order that keeps the shopper from claiming this item.
 * @param {ShopActivity} sale
 * @param {string} itemId
 */
export function blockingOrder(sale, itemId) {
  return [...orders.byId.values()].find(
    (order) =>
      order.live && order.activity_id === sale.id && (order.item_id === itemId || sale.limit_scope === "activity"),
  );
}

/**
 * @param {string} id
 * @param {"pay" | "cancel"} action
 */
export async function actOnOrder(id, action) {
  orders.busy.add(id);
  orders.problems.delete(id);
  redraw();
  try {
    await asShopper(`/api/v1/orders/${id}/${action}`, { method: "POST" });
    keepOrder(await asShopper(`/api/v1/orders/${id}`));
  } catch (error) {
    orders.problems.set(id, asProblem(error));
    ordersPoller.refresh();
  } finally {
    orders.busy.delete(id);
    redraw();
  }
}
