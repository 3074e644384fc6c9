import { formatCount, formatTime } from "../shared/format.js";
import { formatMoney } from "../shared/money.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { badge, button, linkButton } from "../shared/widgets.js";
import { placedSales, sales } from "./catalog.js";
import { code, disabledBadge, heading, itemName, table } from "./parts.js";
import { may } from "./roles.js";
import { deleteButton, duplicateButton, endButton, pauseButton } from "./sale-controls.js";
import { saleBadges, saleTimes } from "./sale-facts.js";
import { noSales, saleLinks } from "./sale-page.js";
import { t } from "./text.js";
import { upstreamNotices } from "./upstream.js";

/** @import { AdminActivity, AdminItem, AdminPool, Counts } from "./types.js" */
/** @import { Column } from "./parts.js" */

const itemsAtFirst = 8;

/** @type {Set<string>} sales that show all their items */
const unfolded = new Set();

export function salesView() {
  return [
    heading(
      t.sales,
      "",
      may("changeSales") && [linkButton("", t.import, "#/import"), linkButton("primary", t.newSale, "#/new")],
    ),
    sales.show((all) => {
      const listed = new Set(all.map(({ id }) => id));
      const cards = placedSales().map((sale) => saleCard(sale, !listed.has(sale.id)));
      return cards.length ? cards : noSales();
    }),
  ];
}

/**
 * @param {AdminActivity} sale
 * @param {boolean} deleted it only keeps its place
 */
function saleCard(sale, deleted) {
  const editable = sale.source === "push" && !sale.archived_at;
  const items = unfolded.has(sale.id) ? sale.items : sale.items.slice(0, itemsAtFirst);
  const unfold = () => {
    unfolded.add(sale.id);
    redraw();
  };
  const labels = [
    sale.source === "poll" && t.polled,
    sale.archived_at && t.archived,
    sale.draw && t.draw,
    sale.challenge === "captcha" && t.challenges.captcha,
  ];
  return h(
    "section",
    { key: sale.id, class: "card stack", "data-sale": sale.id, inert: deleted },
    div(
      "spread",
      div(
        "",
        div(
          "actions",
          h("h2", null, sale.title),
          deleted ? span("badge", t.wasDeleted) : saleBadges(sale),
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
      table(items, (item) => item.id, itemColumns(sale, deleted)),
    ),
    items.length < sale.items.length && button("quiet", t.allItems(sale.items.length), unfold),
    sale.pools &&
      div(
        "stock-table",
        table(sale.pools, (pool) => `pool:${pool.id}`, poolColumns(sale)),
      ),
    saleLinks(sale),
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
 * @param {boolean} deleted
 * @returns {(Column<AdminItem> | false)[]}
 */
function itemColumns(sale, deleted) {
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
    { title: t.status, cell: (item) => disabledBadge(item) || badge(deleted ? "ended" : item.state) },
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
