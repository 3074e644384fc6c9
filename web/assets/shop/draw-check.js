// One run of "Check this draw": fetching what was published, and summing it.
import { asProblem, noAnswer, send } from "../shared/http.js";
import { redraw } from "../shared/view.js";
import { repeatSums } from "./draw-sums.js";
import { memoryOf } from "./draws.js";
import { readEntries } from "./entries.js";
import { session, sessionEvents } from "./session.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { DrawRecord } from "../shared/types.js" */
/** @import { Findings } from "./draw-sums.js" */

/** @typedef {{share: number, findings?: Findings, problem?: Problem}} Check */

const downloadMS = 300_000;

/** @type {Map<string, Check>} by sale */
export const checks = new Map();

sessionEvents.addEventListener("change", () => checks.clear());

/** @param {DrawRecord} record one that is drawn */
export async function checkDraw(record) {
  const saleId = record.activity_id;
  /** @type {Check} */
  const check = { share: 0 };
  checks.set(saleId, check);
  redraw();
  /** @param {string} name */
  const download = async (name) =>
    (await send(`/api/v1/draws/${saleId}/${name}`, { timeoutMS: downloadMS })).text().catch(noAnswer);
  try {
    const published = { record, list: await download("entries"), results: await download("results") };
    check.findings = await repeatSums(published, await knownOf(saleId), (share) => {
      check.share = share;
      redraw();
    });
  } catch (error) {
    check.problem = asProblem(error);
  }
  redraw();
}

/** @param {string} saleId */
async function knownOf(saleId) {
  const memory = memoryOf(saleId);
  const remembered = memory.entries?.[session.shopperId ?? ""] ?? [];
  // Nodes forget a sale once it is archived, and the draw can be checked without them.
  const entries = await readEntries(saleId).catch((error) => asProblem(error) && []);
  const withdrawn = new Set(entries.filter(({ status }) => status === "withdrawn").map((entry) => entry.entry_id));
  return {
    memory,
    expected: remembered.filter((entry) => !withdrawn.has(entry.entry_id)),
    ownIds: [...new Set([...remembered, ...entries].map((entry) => entry.entry_id))],
  };
}
