import { formatCount, formatTime } from "../shared/format.js";
import { formatMoney } from "../shared/money.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, button, linkButton } from "../shared/widgets.js";
import { placedItems, placedSales, sales, showAllItems } from "./catalog.js";
import { code, disabledBadge, heading, itemName, table } from "./parts.js";
import { may } from "./roles.js";
import { deleteButton, duplicateButton, endButton, pauseButton } from "./sale-controls.js";
import { saleBadges, saleTimes } from "./sale-facts.js";
import { noSales, saleLinks } from "./sale-page.js";
import { t } from "./text.js";
import { upstreamNotices } from "./upstream.js";

/** @import { AdminActivity, AdminItem, AdminPool, Counts } from "./types.js" */
/** @import { Column } from "./parts.js" */

export function salesView() {
  return [
    heading(
      t.sales,
      "",
      may("changeSales") && [linkButton("", t.import, "#/import"), linkButton("primary", t.newSale, "#/new")],
    ),
    sales.show(() => (placedSales.length ? placedSales.map(saleCard) : noSales())),
  ];
}

/** @param {AdminActivity} sale */
function saleCard(sale) {
  const editable = sale.source === "push" && !sale.archived_at;
  const items = placedItems(sale);
  const hasMore = items.filter((item) => !item.unlisted).length < sale.items.length;
  const labels = [
    sale.source === "poll" && t.polled,
    sale.archived_at && t.archived,
    sale.draw && t.draw,
    sale.challenge === "captcha" && t.challenges.captcha,
  ];
  return h(
    "section",
    { key: sale.id, class: "card stack", "data-sale": sale.id, inert: sale.unlisted },
    sale.unlisted && span("badge bad stale-mark", t.wasDeleted),
    div(
      "spread",
      div(
        "",
        div(
          "actions",
          h("h2", null, sale.title),
          saleBadges(sale),
          labels.map((label) => label && span("badge", label)),
        ),
        p("hint", code(sale.id), " · ", saleTimes(sale)),
      ),
      may("changeSales") &&
        div(
          "actions",
          editable && linkButton("small", t.edit, `#/edit/${sale.id}`),
          duplicateButton(sale),
          pauseButton(sale),
          endButton(sale),
          deleteButton(sale),
        ),
    ),
    div(
      "stock-table",
      table(items, (item) => item.id, itemColumns(sale)),
    ),
    sale.pools &&
      div(
        "stock-table",
        table(sale.pools, (pool) => `pool:${pool.id}`, poolColumns(sale)),
      ),
    saleLinks(sale, hasMore && button("quiet small", t.allItems(sale.items.length), () => showAllItems(sale))),
    upstreamNotices(sale),
  );
}

/** @type {Column<Counts>[]} */
const countColumns = /** @type {const} */ (["available", "held", "sold"]).map((count) => ({
  title: t.counts[count],
  kind: "number",
  cell: (row) => formatCount(row[count]),
}));

/**
 * @param {AdminActivity} sale
 * @returns {(Column<AdminItem> | false)[]}
 */
function itemColumns(sale) {
  /** @param {AdminItem} item */
  const notes = ({ pool, next_release_at: release, unused_codes: codes }) =>
    [
      pool && `${t.rows.pools} ${pool}`,
      release && t.nextRelease(formatTime(release)),
      codes !== undefined && t.unusedCodes(formatCount(codes)),
    ]
      .filter(Boolean)
      .join(" · ");
  return [
    { title: t.item, kind: "wide", cell: (item) => [itemName(item), p("hint", notes(item))] },
    {
      title: t.status,
      cell: (item) => (item.unlisted ? span("badge", t.rowRemoved) : disabledBadge(item) || badge(item.state)),
    },
    { title: t.fields.price, kind: "number", cell: (item) => formatMoney(item.price, sale.currency) },
    ...countColumns,
    may("changeSales") && { title: t.actions, kind: "buttons", cell: (item) => pauseButton(sale, item) },
  ];
}

/**
 * As many columns as the items have, so that the counts stand under theirs.
 * @param {AdminActivity} sale
 * @returns {(Column<AdminPool> | false)[]}
 */
function poolColumns(sale) {
  /** @param {AdminPool} pool */
  const sharers = ({ id }) => sale.items.filter((item) => item.pool === id).length;
  return [
    { title: t.rows.pools, kind: "wide", cell: (pool) => h("b", null, pool.id) },
    { title: t.lists.items, cell: (pool) => formatCount(sharers(pool)) },
    { title: t.fields.stock, kind: "number", cell: (pool) => formatCount(pool.stock) },
    ...countColumns,
    may("changeSales") && { title: t.actions, kind: "buttons", cell: () => null },
  ];
}
