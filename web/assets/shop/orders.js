// The shopper's orders.
import { asProblem, fetchAll } from "../shared/http.js";
import { jitter, Poller } from "../shared/poll.js";
import { redraw } from "../shared/view.js";
import { find } from "./catalog.js";
import { msSinceCheckout } from "./checkout.js";
import { msUntil, observeServerTime } from "./clock.js";
import { refreshEligibility } from "./eligibility.js";
import { isRehearsal } from "./rehearsal.js";
import { asShopper, session, sessionEvents } from "./session.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { Order, Page, ShopActivity } from "../shared/types.js" */

/** @typedef {"pay" | "cancel"} Action */

/** How long after leaving for the checkout a notice is looked out for. */
const noticeExpectedMS = 600_000;

export const orders = {
  /** @type {Map<string, Order>} */
  byId: new Map(),
  /** @type {Set<string>} orders with a payment or cancellation under way */
  busy: new Set(),
  /** @type {Map<string, {action: Action, problem: Problem}>} why an order's last action failed */
  problems: new Map(),
};

export const ordersPoller = new Poller(readOrders, nextReadMS, (stored) => stored?.forEach(keepOrder));

export async function readOrders() {
  if (!session.shopperId) return null;
  // A rehearsal's orders are deleted with it. Only those stored before this read are sure to be in its reply.
  const rehearsed = newestOrders().filter((order) => isRehearsal(order) && order.status !== "queued");
  const stored = await fetchAll("/api/v1/orders", (url) => /** @type {Promise<Page<Order>>} */ (asShopper(url)));
  for (const { id } of rehearsed) if (!stored.some((order) => order.id === id)) orders.byId.delete(id);
  return stored;
}

function nextReadMS() {
  const delays = [...orders.byId.values()].map((order) => {
    const paying = !order.payment_id && !order.refund_due && msSinceCheckout(order.id) < noticeExpectedMS;
    if (order.status !== "unpaid") return paying ? 4000 : Infinity;
    return paying || !order.pay_by || msUntil(order.pay_by) < 5000 ? 1500 : 4000;
  });
  return jitter(Math.min(30_000, ...delays));
}

sessionEvents.addEventListener("change", () => {
  orders.byId.clear();
  orders.problems.clear();
  ordersPoller.forget();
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
  if (order.shopper_id !== session.shopperId || (known && progressOf(order) < progressOf(known))) return;
  orders.byId.set(order.id, order);
  if (order.live !== Boolean(known?.live)) refreshEligibility(find(order.activity_id).sale);
  redraw();
}

export const newestOrders = () =>
  [...orders.byId.values()].sort((a, b) => Date.parse(b.claimed_at) - Date.parse(a.claimed_at));

export const unpaidOrders = () => newestOrders().filter((order) => order.status === "unpaid");

/** @param {ShopActivity} sale */
export const liveOrdersIn = (sale) =>
  [...orders.byId.values()].filter((order) => order.live && order.activity_id === sale.id);

/**
 * @param {string} id
 * @param {Action} action
 */
export async function actOnOrder(id, action) {
  orders.busy.add(id);
  orders.problems.delete(id);
  redraw();
  try {
    await asShopper(`/api/v1/orders/${id}/${action}`, { method: "POST" });
    keepOrder(await asShopper(`/api/v1/orders/${id}`));
  } catch (error) {
    orders.problems.set(id, { action, problem: asProblem(error) });
  } finally {
    orders.busy.delete(id);
    ordersPoller.refresh();
    redraw();
  }
}
