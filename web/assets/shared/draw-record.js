// A draw's published record, as shoppers and admins both see it.
import { formatExactTime } from "./format.js";
import { common } from "./text.js";
import { div, h } from "./view.js";
import { linkButton } from "./widgets.js";

/** @import { DrawRecord } from "./types.js" */

/** @param {DrawRecord} record */
export function drawFacts(record) {
  const path = `/api/v1/draws/${record.activity_id}`;
  const words = common.drawFacts;
  const rows = [
    [words.commitment, record.commitment],
    [words.sealedAt, record.sealed_at && formatExactTime(record.sealed_at)],
    [words.listHash, record.entries_sha256],
    [words.round, record.beacon?.round],
    [words.randomness, record.beacon?.randomness],
    [words.secret, record.secret],
    [words.seed, record.seed],
  ];
  return [
    h(
      "dl",
      { class: "record" },
      rows.map(([name, value]) => value && [h("dt", { class: "hint" }, name), h("dd", null, h("code", null, value))]),
    ),
    div(
      "actions",
      record.state !== "entering" && linkButton("small", words.entries, `${path}/entries`),
      record.state === "drawn" && linkButton("small", words.results, `${path}/results`),
    ),
  ];
}
