// How many want each item of a draw or a waiting list, and how far its line has been served.
import { formatCount } from "../shared/format.js";
import { common } from "../shared/text.js";
import { div, h } from "../shared/view.js";
import { itemName, table } from "./parts.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */
/** @import { AdminActivity, AdminItem } from "./types.js" */

/** @param {AdminActivity} sale a waiting list that was closed still has its entries */
export const hasLines = (sale) => Boolean(sale.draw || sale.waitlist || sale.items.some((item) => item.entries));

/**
 * @param {AdminItem} item
 * @param {"count" | "units"} measure
 */
const asked = ({ entries = {} }, measure) =>
  Object.entries(entries).reduce((sum, [status, counted]) => sum + (status === "withdrawn" ? 0 : counted[measure]), 0);

/**
 * @param {AdminActivity} sale
 * @param {View} [link]
 */
export function linesCard(sale, link) {
  /** @param {AdminItem} item */
  const stockOf = (item) => item.stock ?? sale.pools?.find(({ id }) => id === item.pool)?.stock ?? 0;
  /** @type {(title: string, count: (item: AdminItem) => number) => import("./parts.js").Column<AdminItem>} */
  const column = (title, count) => ({ title, kind: "number", cell: (item) => formatCount(count(item)) });
  const statuses = /** @type {const} */ (["won", sale.state === "ended" ? "lost" : "waiting", "skipped", "withdrawn"]);
  return h(
    "section",
    { class: "card stack lines" },
    div("spread", h("h2", null, t.lines), link),
    table(sale.items, (item) => item.id, [
      { title: t.item, kind: "wide", cell: itemName },
      column(t.entries, (item) => asked(item, "count")),
      column(t.unitsWanted, (item) => asked(item, "units")),
      column(t.fields.stock, stockOf),
      ...statuses.map((status) => column(common.entryStatuses[status], (item) => item.entries?.[status]?.count ?? 0)),
    ]),
  );
}
