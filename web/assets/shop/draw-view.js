// "Check this draw".
import { drawFacts } from "../shared/draw-record.js";
import { formatCount } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { button, empty, linkButton, notice } from "../shared/widgets.js";
import { find, stateOf } from "./catalog.js";
import { checkDraw, checks } from "./draw-check.js";
import { drawPoller, memoryOf } from "./draws.js";
import { notKnown } from "./not-known.js";
import { rehearsalNotice } from "./rehearsal.js";
import { explain, t } from "./text.js";

/** @import { DrawRecord } from "../shared/types.js" */
/** @import { View } from "../shared/view.js" */
/** @import { Findings } from "./draw-sums.js" */

/** A longer list is fetched only when the shopper asks for it. */
const entriesCheckedAtOnce = 20_000;
const bytesPerEntry = 60;

/** drand's public chain. Knowing its timetable, the page need not take a round's time from the shop. */
const quicknet = {
  chain: "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
  /** @param {number} round */
  dueMS: (round) => (1692803367 + (round - 1) * 3) * 1000,
};

/** @param {string} saleId */
export function drawView(saleId) {
  const { sale } = find(saleId);
  const { value: record, problem } = drawPoller(saleId);
  const absent = problem?.status === 404;
  return div(
    "stack draw",
    div("", h("h1", null, common.checkDraw), sale && h("a", { class: "muted", href: `#/sales/${saleId}` }, sale.title)),
    rehearsalNotice(record ?? sale),
    absent && empty("shield", t.noSuchDraw, t.noSuchDrawHint, linkButton("primary", t.browse, "#/")),
    !absent && !record && notKnown(problem),
    !absent &&
      record && [
        record.state === "drawn" ? verdict(record) : outlook(record),
        meaning(record),
        section(t.drawRecord, drawFacts(record)),
      ],
  );
}

/**
 * @param {string} title
 * @param {View[]} content
 */
const section = (title, ...content) => h("section", { class: "card stack" }, h("h2", null, title), ...content);

/** @param {DrawRecord} record one that is not drawn yet */
function outlook(record) {
  return record.state === "entering"
    ? section(t.drawToCome, p("", t.drawToComeHint))
    : section(t.drawSealed, p("", t.drawSealedHint), notice("warning", record.delay && t.drawDelayed));
}

/** @param {DrawRecord} record */
function verdict(record) {
  // Browsers offer their hash functions to secure pages only.
  if (!isSecureContext) return section(t.drawDone, notice("warning", t.checkNeedsHTTPS));
  const entries = record.entries ?? 0;
  if (!checks.has(record.activity_id)) {
    const { sale } = find(record.activity_id);
    const state = sale && stateOf(sale);
    if (state === "entering" || state === "drawing") return section(t.drawDone, p("", t.drawServing));
    if (entries <= entriesCheckedAtOnce) checkDraw(record);
  }
  const check = checks.get(record.activity_id);
  if (check?.findings) return findingsView(record, check.findings);
  if (check && !check.problem) {
    return section(t.drawDone, h("progress", { value: check.share, "aria-label": t.summing }), p("muted", t.summing));
  }
  return section(
    t.drawDone,
    check?.problem
      ? notice("error", explain(check.problem))
      : p("", t.downloadSize(formatCount(entries), formatCount((entries * bytesPerEntry) / 1e6))),
    button("primary", t.startCheck, () => checkDraw(record)),
  );
}

/**
 * @param {DrawRecord} record
 * @param {Findings} findings
 */
function findingsView(record, { sums, ranks, won, skipped }) {
  const allAgree = sums.every(([, agrees]) => agrees);
  const entries = formatCount(record.entries ?? 0);
  return section(
    allAgree ? t.sumsAgree : t.sumsDisagree,
    allAgree
      ? p("", t.drawTally(entries, formatCount(won), formatCount(skipped)))
      : notice("error", t.sumsDisagreeHint),
    [...ranks].map(([id, rank]) => p("own-entry", rank ? t.ownRank(id, formatCount(rank), entries) : t.notInList(id))),
    h(
      "ul",
      { class: "sums" },
      sums.map(([sum, agrees]) =>
        h(
          "li",
          { "data-sum": sum, "data-agrees": String(agrees) },
          span(`tick ${agrees ? "good" : "bad"}`, icon(agrees ? "check" : "close")),
          span("", !agrees && h("b", null, t.notSo), t.sums[sum]),
        ),
      ),
    ),
  );
}

/**
 * Whether this browser saw the sealed list before anyone could know the beacon's number.
 * @param {DrawRecord} record
 */
function witnessed({ activity_id: saleId, beacon }) {
  const { list } = memoryOf(saleId);
  if (!list?.round || !beacon?.due_at) return false;
  return list.seenAt < (beacon.chain === quicknet.chain ? quicknet.dueMS(list.round) : Date.parse(beacon.due_at));
}

/** @param {DrawRecord} record */
function meaning(record) {
  const { beacon } = record;
  const witness = witnessed(record);
  /** @param {(string | false | null)[]} sentences */
  const list = (...sentences) => h("ul", null, ...sentences.map((sentence) => sentence && h("li", null, sentence)));
  return [
    section(
      t.proves,
      list(
        t.provesOrder,
        t.provesService,
        !!memoryOf(record.activity_id).commitment && t.provesSecret,
        witness && t.provesList,
      ),
    ),
    section(
      t.provesNot,
      list(
        beacon ? !witness && t.notWitnessed : t.noBeacon,
        beacon && (beacon.chain === quicknet.chain ? t.signatureUnchecked : t.unknownBeacon),
        t.manyAccounts,
        t.shopsWord,
      ),
      p("hint", t.checkElsewhere),
      h("code", { class: "command" }, command(record)),
    ),
  ];
}

/** @param {DrawRecord} record */
function command({ activity_id: saleId }) {
  const { list } = memoryOf(saleId);
  // The hash goes into a shell, so it must be nothing else.
  const expect = list && /^[0-9a-f]{64}$/.test(list.hash) ? ` --expect ${list.hash}` : "";
  return `flashsale draw verify ${location.origin}/api/v1/draws/${saleId}${expect}`;
}
