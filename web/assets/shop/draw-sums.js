// Repeats a draw's sums, by the recipe that the manual publishes.

/** @import { DrawRecord, Entry } from "../shared/types.js" */
/** @import { Memory } from "./draws.js" */

/**
 * @typedef {"secret" | "list" | "randomness" | "seed" | "order" | "served" | "sameSecret" | "sameList" | "listed"} Sum
 *
 * @typedef {object} Findings
 * @property {[Sum, boolean][]} sums each that could be made, and whether it agrees
 * @property {Map<string, number>} ranks of the shopper's own entries, from 1
 * @property {number} won
 * @property {number} skipped
 */

const linesAtOnce = 2000;
/** Any other status counts as unserved, so that a made-up one hides nobody. */
const outOfLine = ["won", "withdrawn", "skipped"];
const encoder = new TextEncoder();
const hexOfByte = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** @param {string | Uint8Array<ArrayBuffer>} content */
async function sha256(content) {
  const digest = await crypto.subtle.digest("SHA-256", typeof content === "string" ? encoder.encode(content) : content);
  return new Uint8Array(digest).reduce((hex, byte) => hex + hexOfByte[byte], "");
}

/** @param {string} hex */
const bytesOf = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

/** @param {string} text */
const linesOf = (text) => text.split("\n").filter(Boolean);

/** @param {string} line */
const idOf = (line) => line.slice(0, line.indexOf(","));

/**
 * @param {{record: DrawRecord, list: string, results: string}} published
 * @param {{memory: Memory, expected: Entry[], ownIds: string[]}} known what the shopper knows apart from that
 * @param {(share: number) => void} progress
 * @returns {Promise<Findings>}
 */
export async function repeatSums({ record, list, results }, { memory, expected, ownIds }, progress) {
  const { beacon, secret = "", seed = "" } = record;
  const listHash = await sha256(list);
  const listed = new Map(linesOf(list).map((line) => [idOf(line), line]));
  const drawn = linesOf(results);
  const complete = drawn.length === listed.size && drawn.every((line) => listed.has(idOf(line)));

  /** @type {[Sum, boolean | undefined][]} undefined where there is nothing to compare */
  const sums = [
    ["secret", (await sha256(secret)) === record.commitment],
    ["sameSecret", memory.commitment ? memory.commitment === record.commitment : undefined],
    ["list", listHash === record.entries_sha256 && listed.size === record.entries],
    ["sameList", memory.list && memory.list.hash === listHash && memory.list.round === beacon?.round],
    ["listed", expected.length ? expected.every((entry) => listed.get(entry.entry_id) === lineOf(entry)) : undefined],
    ["randomness", beacon ? (await sha256(bytesOf(beacon.signature ?? ""))) === beacon.randomness : undefined],
    ["seed", (await sha256(`${secret}:${listHash}:${beacon?.randomness ?? ""}`)) === seed],
    ["order", complete && (await isRanked(drawn, seed, progress))],
    ["served", nobodyPassedOver(drawn, listed)],
  ];
  const count = (/** @type {string} */ status) => drawn.filter((line) => line.includes(`,${status},`)).length;
  return {
    sums: sums.flatMap(([sum, agrees]) => (agrees === undefined ? [] : [[sum, agrees]])),
    ranks: new Map(ownIds.map((id) => [id, drawn.findIndex((line) => idOf(line) === id) + 1])),
    won: count("won"),
    skipped: count("skipped"),
  };
}

/** @param {Entry} entry */
const lineOf = (entry) => `${entry.entry_id},${entry.item_id},${entry.quantity}`;

/**
 * Ranks must rise strictly, which also rules out an entry that stands twice.
 * @param {string[]} drawn
 * @param {string} seed
 * @param {(share: number) => void} progress
 */
async function isRanked(drawn, seed, progress) {
  let previous = "";
  for (let start = 0; start < drawn.length; start += linesAtOnce) {
    const lines = drawn.slice(start, start + linesAtOnce);
    for (const rank of await Promise.all(lines.map((line) => sha256(`${seed}:${idOf(line)}`)))) {
      if (rank <= previous) return false;
      previous = rank;
    }
    progress((start + lines.length) / drawn.length);
    await new Promise((painted) => setTimeout(painted));
  }
  return true;
}

/**
 * No winner may stand behind an unserved entry that wants no more of the same item.
 * @param {string[]} drawn
 * @param {Map<string, string>} listed
 */
function nobodyPassedOver(drawn, listed) {
  /** @type {Map<string, number>} by item */
  const leastUnserved = new Map();
  return drawn.every((line) => {
    const [id = "", status = ""] = line.split(",");
    const [, itemId = "", quantity] = listed.get(id)?.split(",") ?? [];
    const least = leastUnserved.get(itemId) ?? Infinity;
    if (!outOfLine.includes(status)) leastUnserved.set(itemId, Math.min(least, Number(quantity)));
    return status !== "won" || Number(quantity) < least;
  });
}
