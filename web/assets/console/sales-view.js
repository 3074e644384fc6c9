import { formatCount, formatTime } from "../shared/format.js";
import { formatMoney } from "../shared/money.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { badge, button, empty, linkButton } from "../shared/widgets.js";
import { sales } from "./history.js";
import { code, disabledBadge, heading, table } from "./parts.js";
import { deleteButton, duplicateButton, endButton, pauseButton } from "./sale-controls.js";
import { t } from "./text.js";
import { upstreamNotices } from "./upstream.js";

/** @import { AdminActivity, AdminItem } from "../shared/types.js" */
/** @import { Column } from "./parts.js" */

const itemsAtFirst = 8;

/** @type {Set<string>} sales that show all their items */
const unfolded = new Set();

export function salesView() {
  return [
    heading(t.sales, "", linkButton("", t.import, "#/import"), linkButton("primary", t.newSale, "#/new")),
    sales.show((all) => (all.length ? all.map(saleCard) : empty("bag", t.noSales, t.noSalesHint))),
  ];
}

/** @param {AdminActivity} sale */
function saleCard(sale) {
  const editable = sale.source === "push" && !sale.archived_at;
  const items = unfolded.has(sale.id) ? sale.items : sale.items.slice(0, itemsAtFirst);
  const unfold = () => {
    unfolded.add(sale.id);
    redraw();
  };
  const labels = [
    sale.source === "poll" && t.polled,
    sale.archived_at && t.archived,
    sale.challenge === "captcha" && t.challenges.captcha,
  ];
  return h(
    "section",
    { key: sale.id, class: "card stack", "data-sale": sale.id },
    div(
      "spread",
      div(
        "",
        div(
          "actions",
          h("h2", null, sale.title),
          badge(sale.state),
          disabledBadge(sale),
          labels.map((label) => label && span("badge", label)),
        ),
        p("hint", code(sale.id), ` · ${formatTime(sale.starts_at)} – ${formatTime(sale.ends_at)}`),
      ),
      div(
        "actions",
        editable && linkButton("small", t.edit, `#/edit/${sale.id}`),
        duplicateButton(sale),
        pauseButton(sale),
        endButton(sale),
        deleteButton(sale),
      ),
    ),
    upstreamNotices(sale),
    div(
      "stock-table",
      table(items, (item) => item.id, itemColumns(sale)),
    ),
    items.length < sale.items.length && button("quiet", t.allItems(sale.items.length), unfold),
  );
}

/**
 * @param {AdminActivity} sale
 * @returns {Column<AdminItem>[]}
 */
function itemColumns(sale) {
  /** @type {(count: keyof typeof t.counts) => Column<AdminItem>} */
  const countColumn = (count) => ({ title: t.counts[count], kind: "number", cell: (item) => formatCount(item[count]) });
  return [
    { title: t.item, kind: "wide", cell: (item) => [h("b", null, item.title), " ", span("hint", code(item.id))] },
    { title: t.status, cell: (item) => disabledBadge(item) || badge(item.state) },
    { title: t.fields.price, kind: "number", cell: (item) => formatMoney(item.price, sale.currency) },
    countColumn("available"),
    countColumn("held"),
    countColumn("sold"),
    { title: t.actions, kind: "buttons", cell: (item) => pauseButton(sale, item) },
  ];
}
