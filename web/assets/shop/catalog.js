// The sales that the page shows, kept fresh by polling.
import { asProblem, fetchAll, fetchJSON, withQuery } from "../shared/http.js";
import { jitter, Poller } from "../shared/poll.js";
import { route } from "../shared/router.js";
import { browserStorage } from "../shared/storage.js";
import { msUntil, observeServerTime } from "./clock.js";
import { forgetPlaces, place } from "./places.js";
import { isRehearsal } from "./rehearsal.js";

/** @import { Page, ShopActivity, ShopItem, State } from "../shared/types.js" */

const itemsOnFrontPage = 8;
const busyPollMS = 2000;
const quietPollMS = 10_000;
const timeoutMS = 10_000;
/** Spreads the requests of everyone who waits for the same moment. */
const spreadMS = 250;

let alarm = 0;

/** The one sale that the page is about, if it is not about them all. */
const wantedId = () => route()[1];
let readId = wantedId();

export const catalog = new Poller(readCatalog, nextReadMS, (sales) => {
  place(sales.filter((sale) => !isRehearsal(sale)));
  setAlarm();
});

/** Follows a move to another page. */
export function turnCatalog() {
  if (wantedId() === readId) return;
  readId = wantedId();
  forgetPlaces();
  catalog.forget();
}

/** @param {string} saleId */
export async function readSale(saleId) {
  /** @type {ShopActivity} */
  const sale = await fetchJSON(`/api/v1/activities/${saleId}`, { timeoutMS });
  observeServerTime(sale.server_time);
  return sale;
}

/** @returns {Promise<ShopActivity[]>} */
async function readCatalog() {
  if (!readId) return (await Promise.all([fetchAll("/api/v1/activities", readPage), readLastRehearsal()])).flat();
  const sales = await readIfThere(readId);
  for (const { id } of sales.filter(isRehearsal)) browserStorage.set("rehearsal", id);
  return sales;
}

/** A rehearsal is not listed, yet "My orders" needs it for its entries and its items' terms. */
async function readLastRehearsal() {
  const saleId = browserStorage.get("rehearsal");
  const found = saleId ? (await readIfThere(saleId)).filter(isRehearsal) : [];
  if (found.length === 0) browserStorage.set("rehearsal", null);
  return found;
}

/** @param {string} saleId */
async function readIfThere(saleId) {
  try {
    return [await readSale(saleId)];
  } catch (error) {
    if (asProblem(error).status === 404) return [];
    throw error;
  }
}

/** @param {string} url */
async function readPage(url) {
  /** @type {Page<ShopActivity> & {server_time: string}} */
  const page = await fetchJSON(withQuery(url, { items: String(itemsOnFrontPage) }), { timeoutMS });
  observeServerTime(page.server_time);
  return page;
}

/** The time until a sale next gives out an address to claim or enter at. It is negative if the last read came too early. */
function msUntilNextOpening() {
  const waits = (catalog.value ?? []).flatMap((sale) =>
    [sale.draw?.opens_at, sale.early_access?.starts_at, sale.starts_at, nextRoundOf(sale)].flatMap((moment) =>
      moment && sale.state !== "ended" && Date.parse(moment) > Date.parse(sale.server_time) ? msUntil(moment) : [],
    ),
  );
  return Math.min(...waits);
}

/** @returns {number} */
function nextReadMS() {
  const wait = msUntilNextOpening();
  if (wait <= 0) return jitter(spreadMS);
  const running = catalog.value?.some(({ state }) => state !== "upcoming" && state !== "entering" && state !== "ended");
  return jitter(running || wait < 60_000 ? busyPollMS : quietPollMS);
}

/** A read follows each opening at once, whatever has become of the read before it. */
function setAlarm() {
  clearTimeout(alarm);
  const wait = msUntilNextOpening();
  if (wait > 0 && wait < 60_000) alarm = setTimeout(() => catalog.overtake(), wait + Math.random() * spreadMS);
}

/** @param {ShopActivity} sale */
export const nextRoundOf = (sale) =>
  sale.items.flatMap((item) => item.next_release_at ?? []).sort((a, b) => Date.parse(a) - Date.parse(b))[0];

/**
 * @param {string} saleId
 * @param {string} [itemId]
 */
export function find(saleId, itemId) {
  const sale = catalog.value?.find(({ id }) => id === saleId);
  return { sale, item: sale?.items.find(({ id }) => id === itemId) };
}

/**
 * The state of a sale or an item. An end shows on time, without waiting for a read.
 * @param {ShopActivity} sale
 * @param {ShopItem} [item]
 * @returns {State}
 */
export function stateOf(sale, item) {
  if (msUntil(sale.ends_at) <= 0) return "ended";
  if (item) return item.state;
  // The API tells of a draw under way only item by item.
  return sale.items.some(({ state }) => state === "drawing") ? "drawing" : sale.state;
}
