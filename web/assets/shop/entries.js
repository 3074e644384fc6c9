// The shopper's entries in draws and waiting lists.
import { asProblem, fetchAll } from "../shared/http.js";
import { jitter } from "../shared/poll.js";
import { redraw } from "../shared/view.js";
import { find } from "./catalog.js";
import { msUntil } from "./clock.js";
import { witnessEntries } from "./draws.js";
import { tell } from "./news.js";
import { ordersPoller } from "./orders.js";
import { perSale } from "./per-sale.js";
import { asShopper, session } from "./session.js";
import { t } from "./text.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { Entry, Page, ShopActivity } from "../shared/types.js" */

const busyPollMS = 3000;
const quietPollMS = 30_000;

export const withdrawals = {
  /** @type {Set<string>} */
  busy: new Set(),
  /** @type {Map<string, Problem>} why an entry's withdrawal failed */
  problems: new Map(),
};

/** @type {Set<string>} the entries that were waiting at the last read */
const waitingIds = new Set();

export const entriesPoller = perSale(readEntries, nextReadMS, hearOf);

/**
 * @param {string} saleId
 * @returns {Promise<Entry[]>}
 */
export async function readEntries(saleId) {
  if (!session.shopperId) return [];
  const readPage = (/** @type {string} */ url) => /** @type {Promise<Page<Entry>>} */ (asShopper(url));
  return fetchAll(`/api/v1/activities/${saleId}/entries`, readPage);
}

/**
 * @param {string} saleId
 * @param {Entry[] | null} entries
 */
function nextReadMS(saleId, entries) {
  if (entries && !entries.some(isWaiting)) return jitter(quietPollMS);
  const { sale } = find(saleId);
  const untilStart = sale?.state === "entering" ? Math.max(0, msUntil(sale.starts_at)) : 0;
  // The start may be moved, which only the catalog would tell.
  return Math.min(untilStart, quietPollMS / 3) + jitter(busyPollMS);
}

/**
 * @param {string} saleId
 * @param {Entry[]} entries
 */
function hearOf(saleId, entries) {
  const { sale } = find(saleId);
  if (sale?.draw) witnessEntries(sale, entries);
  for (const entry of entries) {
    if (isWaiting(entry)) {
      waitingIds.add(entry.entry_id);
    } else if (waitingIds.delete(entry.entry_id) && entry.status === "won") {
      ordersPoller.refresh();
      tell("success", t.entryWonNews(find(saleId, entry.item_id).item?.title ?? sale?.title ?? entry.item_id), sale);
    }
  }
}

/** @param {Entry} entry */
export const isWaiting = (entry) => entry.status === "waiting";

/** @param {ShopActivity} sale a waiting list that was switched off keeps those who wait */
export const hasLine = (sale) => sale.items.some((item) => item.waiting !== undefined);

/**
 * @param {ShopActivity} sale
 * @returns {Entry[] | null} null while they are not known
 */
export const entriesIn = (sale) => (hasLine(sale) ? entriesPoller(sale.id).value : []);

/**
 * @param {string} saleId
 * @param {string} entryId
 */
export async function withdraw(saleId, entryId) {
  withdrawals.busy.add(entryId);
  withdrawals.problems.delete(entryId);
  redraw();
  try {
    await asShopper(`/api/v1/activities/${saleId}/entries/${entryId}/withdraw`, { method: "POST" });
  } catch (error) {
    withdrawals.problems.set(entryId, asProblem(error));
  }
  await entriesPoller(saleId).overtake();
  withdrawals.busy.delete(entryId);
  redraw();
}
