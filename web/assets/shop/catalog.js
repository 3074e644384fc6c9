// The sales on offer, kept fresh by polling.
import { fetchAll, fetchJSON } from "../shared/http.js";
import { jitter, Poller } from "../shared/poll.js";
import { msUntil, observeServerTime } from "./clock.js";

/** @import { Page, ShopActivity, ShopItem, State } from "../shared/types.js" */

const busyPollMS = 2000;
const quietPollMS = 10_000;
/** Spreads the requests of everyone who waits for the same start. */
const startSpreadMS = 250;
const stateOrder = ["open", "paused", "upcoming", "ended"];

export const catalog = {
  /** @type {ShopActivity[] | null} */
  sales: null,
};

export const catalogPoller = new Poller(readCatalog, nextReadMS);

async function readCatalog() {
  const sales = await fetchAll("/api/v1/activities", async (url) => {
    /** @type {Page<ShopActivity>} */
    const page = await fetchJSON(url, { timeoutMS: 10_000 });
    observeServerTime(page.data[0]?.server_time);
    return page;
  });
  const rank = (/** @type {ShopActivity} */ sale) => stateOrder.indexOf(sale.state === "paused" ? "open" : sale.state);
  catalog.sales = sales.sort((a, b) => rank(a) - rank(b) || Date.parse(a.starts_at) - Date.parse(b.starts_at));
}

/** Claim URLs are given out only from the start on, so a read follows each start at once. */
function nextReadMS() {
  const sales = catalog.sales ?? [];
  const starts = sales.filter((sale) => sale.state === "upcoming").map((sale) => msUntil(sale.starts_at));
  const busy =
    sales.some((sale) => sale.state === "open" || sale.state === "paused") || starts.some((ms) => ms < 60_000);
  const afterStarts = starts.map((ms) => (ms > 0 ? ms : startSpreadMS) + Math.random() * startSpreadMS);
  return Math.min(jitter(busy ? busyPollMS : quietPollMS), ...afterStarts);
}

/**
 * @param {string} saleId
 * @param {string} [itemId]
 */
export function find(saleId, itemId) {
  const sale = catalog.sales?.find(({ id }) => id === saleId);
  return { sale, item: sale?.items.find(({ id }) => id === itemId) };
}

/**
 * The state of a sale or an item. An end shows on time, without waiting for a read.
 * @param {ShopActivity} sale
 * @param {ShopItem} [item]
 * @returns {State}
 */
export const stateOf = (sale, item) => (msUntil(sale.ends_at) <= 0 ? "ended" : (item ?? sale).state);
