// A sale's draw and lines: what each item is asked for, the draw's record, and the entries.
import { drawFacts } from "../shared/draw-record.js";
import { formatCount, formatExactTime } from "../shared/format.js";
import { fetchJSON, withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { empty, linkButton, notice } from "../shared/widgets.js";
import { param } from "./address.js";
import { saleOf } from "./catalog.js";
import { reworded } from "./details.js";
import { exportButtons } from "./download.js";
import { choiceFilter, filterForm, pager, paging, turnBackIfEmpty } from "./filters.js";
import { linesCard } from "./lines.js";
import { code, heading, table } from "./parts.js";
import { Resource } from "./resource.js";
import { shownSaleId } from "./sale-page.js";
import { t } from "./text.js";

/** @import { DrawRecord } from "../shared/types.js" */
/** @import { AdminActivity, AdminEntry, Page } from "./types.js" */

const filters = () => ({ activity: shownSaleId(), status: param("status") });

/** @type {Resource<Page<AdminEntry>>} */
const entries = new Resource(() => withQuery("/entries", { ...filters(), ...paging() }), {
  everyMS: 5000,
  section: "entries",
  onValue: turnBackIfEmpty,
});

/** @type {Resource<DrawRecord>} Admins know no more of a draw than anyone. */
const record = new Resource(() => (saleOf(shownSaleId())?.draw ? `/draws/${shownSaleId()}` : ""), {
  everyMS: 3000,
  section: "entries",
  read: (path) => fetchJSON(`/api/v1${path}`),
});

/** @param {AdminActivity} sale */
export function entriesView(sale) {
  return [
    heading(t.entries, t.entriesHint, exportButtons("entries", filters())),
    linesCard(sale),
    sale.draw && drawCard(sale),
    filterForm(choiceFilter(t.status, "status", { "": t.all, ...common.entryStatuses })),
    entries.show(({ data, next }) => [
      data.length ? div("card", entryTable(sale, data)) : empty("user", t.noEntries, ""),
      pager(next),
    ]),
  ];
}

/** @param {AdminActivity} sale */
function drawCard(sale) {
  const state = record.value?.state;
  return h(
    "section",
    { class: "card stack draw" },
    div(
      "spread",
      div(
        "actions",
        h("h2", null, t.draw),
        state && span(`badge ${state === "drawn" ? "good" : "calm"}`, t.drawStates[state]),
      ),
      state && linkButton("small", common.checkDraw, `/#/draws/${sale.id}`),
    ),
    record.problem?.status === 404
      ? p("muted", t.drawHidden)
      : record.show((read) => [
          notice("warning", read.delay && `${t.drawDelayed} ${reworded(read.delay)}`),
          !read.beacon && p("hint", t.noBeacon),
          drawFacts(read),
        ]),
  );
}

/**
 * @param {AdminActivity} sale
 * @param {AdminEntry[]} rows
 */
function entryTable(sale, rows) {
  const titles = new Map(sale.items.map(({ id, title }) => [id, title]));
  return table(rows, (entry) => entry.entry_id, [
    {
      title: t.entry,
      kind: "wide",
      cell: (entry) => [code(entry.entry_id), p("hint", formatExactTime(entry.entered_at))],
    },
    { title: t.shopper, cell: (entry) => entry.shopper_id },
    {
      title: t.item,
      cell: (entry) => `${titles.get(entry.item_id) ?? entry.item_id} × ${formatCount(entry.quantity)}`,
    },
    { title: t.status, cell: statusOf },
    { title: t.order, cell: ({ order_id: id }) => (id ? h("a", { href: `#/orders?q=${id}` }, code(id)) : "–") },
  ]);
}

/** @param {AdminEntry} entry */
function statusOf({ status, reason }) {
  return [
    span(`badge ${wordFor({ won: "good", waiting: "calm" }, status, "")}`, wordFor(common.entryStatuses, status)),
    reason && p("hint", wordFor(t.skipReasons, reason)),
  ];
}
