// One run of "Check this draw": fetching what was published, and summing it.
import { asProblem, noAnswer, send } from "../shared/http.js";
import { sleep } from "../shared/poll.js";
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
const secondLooks = 2;
const secondLookAfterMS = 1000;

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
    const [list, known] = [await download("entries"), await knownOf(saleId)];
    const look = async () =>
      repeatSums({ record, list, results: await download("results") }, known, (share) => {
        check.share = share;
        redraw();
      });
    let findings = await look();
    for (let looks = 0; looks < secondLooks && mayPass(findings); looks++) {
      await sleep(secondLookAfterMS);
      findings = await look();
    }
    check.findings = findings;
  } catch (error) {
    check.problem = asProblem(error);
  }
  redraw();
}

/**
 * While a line is being served, a winner's order may be stored before that of the one in front.
 * @param {Findings} findings
 */
const mayPass = ({ sums }) => sums.every(([sum, agrees]) => agrees === (sum !== "served"));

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
