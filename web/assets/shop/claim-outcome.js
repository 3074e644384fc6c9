// From the node's answer, or the lack of one, to what became of a claim.
import { asProblem, Problem } from "../shared/http.js";
import { jitter, sleep } from "../shared/poll.js";
import { advance, conclude, refuse } from "./claims.js";
import { serverNow } from "./clock.js";
import { entriesPoller, readEntries } from "./entries.js";
import { keepOrder, ordersPoller, readOrders } from "./orders.js";
import { asShopper } from "./session.js";
import { headlineOf, t } from "./text.js";
import { chooseQuantity } from "./wishes.js";

/** @import { LiveClaim, Order, Page } from "../shared/types.js" */
/** @import { Claim } from "./claims.js" */

/** @typedef {{order_id?: string, entry_id?: string}} Taken */

/** The API's list of live claims is final 5 s after a node took the request. */
const finalAfterMS = 6000;
/** So young a win is taken to be live still, if the orders cannot be read. */
const youngMS = 60_000;
const clockSlackMS = 2000;

/**
 * Polls, ever more slowly, until a read settles the matter or is refused.
 * @param {Claim} claim
 * @param {() => boolean} current
 * @param {() => Promise<void>} read
 */
async function persist(claim, current, read) {
  for (let delay = 200; current(); delay = Math.min(delay * 1.5, 3000)) {
    await sleep(jitter(delay));
    try {
      if (current()) await read();
    } catch (error) {
      const problem = asProblem(error);
      if (current() && problem.refused && problem.status !== 429) refuse(claim, problem);
    }
  }
}

/**
 * @param {Claim} claim
 * @param {Problem} verdict what to say if the claim did not win
 */
export function checkOutcome(claim, verdict = new Problem(409, { code: "not_won" })) {
  claim.inDoubt = true;
  const current = advance(claim, "checking");
  const finalAt = performance.now() + finalAfterMS;
  persist(claim, current, async () => {
    const final = performance.now() >= finalAt;
    const taken = await findTaken(claim, final);
    if (!current()) return;
    if (taken.order_id || taken.entry_id) {
      follow(claim, taken);
    } else if (final) {
      claim.inDoubt = false;
      refuse(claim, verdict);
    }
  });
}

/**
 * @param {Claim} claim
 * @param {string} itemId
 * @param {string} id of an order or an entry
 */
const mayComeOf = (claim, itemId, id) => itemId === claim.itemId && !claim.earlierIds?.includes(id);

/**
 * Nodes forget a sale once it is archived.
 * @param {unknown} error
 */
function nullIfGone(error) {
  if (asProblem(error).status !== 404) throw error;
  return null;
}

/**
 * @param {Claim} claim
 * @param {boolean} final
 * @returns {Promise<Taken>}
 */
async function findTaken(claim, final) {
  const entries = claim.kind === "entry" && (await readEntries(claim.saleId).catch(nullIfGone));
  if (!entries) return { order_id: await findOrder(claim, final) };
  // Entering again before the sealing revives a withdrawn entry, so a waiting one always counts.
  const entry = entries.findLast(({ item_id: itemId, entry_id: id, status }) =>
    status === "waiting" ? itemId === claim.itemId : status !== "withdrawn" && mayComeOf(claim, itemId, id),
  );
  return { entry_id: entry?.entry_id };
}

/**
 * A node knows of a win while it is live. One that has ended since is only among the orders.
 * @param {Claim} claim
 * @param {boolean} final
 */
async function findOrder(claim, final) {
  /** @type {Promise<Page<LiveClaim>>} */
  const reading = asShopper(`/api/v1/activities/${claim.saleId}/claims?limit=1000`);
  const live = await reading.catch(nullIfGone);
  const won = live?.data.findLast((order) => mayComeOf(claim, order.item_id, order.order_id));
  if (won || !final || !claim.sentAt) return won?.order_id;
  const { sentAt } = claim;
  const stored = await readOrders().catch((error) => {
    if (serverNow() - sentAt > youngMS) throw error;
    return [];
  });
  return stored?.find(
    (order) =>
      order.activity_id === claim.saleId &&
      mayComeOf(claim, order.item_id, order.id) &&
      Date.parse(order.claimed_at) > sentAt - clockSlackMS,
  )?.id;
}

/**
 * @param {Claim} claim
 * @param {Taken} taken
 */
export function follow(claim, { order_id: orderId, entry_id: entryId }) {
  if (orderId) followOrder(claim, orderId);
  else if (entryId) followEntry(claim, entryId);
}

/**
 * @param {Claim} claim
 * @param {string} orderId
 */
export function followOrder(claim, orderId) {
  claim.orderId = orderId;
  chooseQuantity(claim.saleId, claim.itemId, 1);
  const current = advance(claim, "queued");
  persist(claim, current, async () => {
    /** @type {Order} */
    const order = await asShopper(`/api/v1/orders/${orderId}`);
    keepOrder(order);
    if (order.status === "queued" || !current()) return;
    conclude(claim, "stored", headlineOf(order));
    ordersPoller.refresh();
  });
}

/**
 * @param {Claim} claim
 * @param {string} entryId
 */
async function followEntry(claim, entryId) {
  claim.entryId = entryId;
  const current = advance(claim, "sending");
  await entriesPoller(claim.saleId).overtake();
  if (current()) conclude(claim, "entered", t.entered);
}
