// Draws' public records, and what this browser saw of them before each draw.
// The shop could rewrite a record, but not a shopper's memory of it.
import { fetchJSON } from "../shared/http.js";
import { jitter } from "../shared/poll.js";
import { browserStorage } from "../shared/storage.js";
import { find, stateOf } from "./catalog.js";
import { msUntil } from "./clock.js";
import { perSale } from "./per-sale.js";
import { session } from "./session.js";

/** @import { DrawRecord, Entry, ShopActivity } from "../shared/types.js" */

/**
 * @typedef {object} Memory
 * @property {string} [commitment] as it was while entries were taken
 * @property {{hash: string, round?: number, seenAt: number}} [list] as it was between the sealing and the draw
 * @property {Record<string, Entry[]>} [entries] by shopper: those that were waiting for the draw
 */

/** A beacon's round lies at least 10 s after the sealing, so a read falls between them. */
const busyPollMS = 3000;

export const drawPoller = perSale(
  (saleId) => /** @type {Promise<DrawRecord>} */ (fetchJSON(`/api/v1/draws/${saleId}`)),
  nextReadMS,
  witnessRecord,
);

/**
 * @param {string} saleId
 * @param {DrawRecord | null} record
 */
function nextReadMS(saleId, record) {
  if (record?.state === "drawn") return jitter(600_000);
  const { sale } = find(saleId);
  return Math.min(sale ? Math.max(0, msUntil(sale.starts_at)) : 0, 30_000) + jitter(busyPollMS);
}

/**
 * @param {string} saleId
 * @returns {Memory}
 */
export const memoryOf = (saleId) => browserStorage.read(`draw.${saleId}`, {});

/**
 * The first sight counts. Its time is the device's, since the server's is the shop's word.
 * @param {string} saleId
 * @param {DrawRecord} record
 */
function witnessRecord(saleId, { state, commitment, entries_sha256: hash, beacon }) {
  const memory = memoryOf(saleId);
  if (state === "entering") memory.commitment ??= commitment;
  else if (state === "sealed" && hash) memory.list ??= { hash, round: beacon?.round, seenAt: Date.now() };
  else return;
  browserStorage.write(`draw.${saleId}`, memory);
}

/**
 * Remembers which entries the sealed list must hold, and watches the draw for them.
 * @param {ShopActivity} sale
 * @param {Entry[]} entries
 */
export function witnessEntries(sale, entries) {
  if (!session.shopperId || entries.length === 0) return;
  const memory = memoryOf(sale.id);
  const before = memory.entries?.[session.shopperId] ?? [];
  const inDraw = entries.filter(({ status, entry_id: id }) =>
    sale.state === "entering"
      ? status === "waiting"
      : status !== "withdrawn" && before.some((entry) => entry.entry_id === id),
  );
  browserStorage.write(`draw.${sale.id}`, { ...memory, entries: { ...memory.entries, [session.shopperId]: inDraw } });
  if (sale.state === "entering" || stateOf(sale) === "drawing") drawPoller(sale.id);
}
