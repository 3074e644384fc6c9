// What the pages about one sale share.
import { route } from "../shared/router.js";
import { common } from "../shared/text.js";
import { div, h } from "../shared/view.js";
import { empty, linkButton } from "../shared/widgets.js";
import { saleOf, sales } from "./catalog.js";
import { hasLines } from "./lines.js";
import { code } from "./parts.js";
import { may } from "./roles.js";
import { saleBadges } from "./sale-facts.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */
/** @import { AdminActivity } from "./types.js" */

/** The sale that the address names. */
export const shownSaleId = () => route()[1] ?? "";

/** @param {(sale: AdminActivity) => View} view */
export function salePage(view) {
  return sales.show(() => {
    const sale = saleOf(shownSaleId());
    if (!sale) return empty("tag", t.noSuchSale, shownSaleId(), linkButton("", common.back, "#/sales"));
    const title = h("a", { href: "#/sales" }, h("b", null, sale.title));
    return [div("actions", title, sale.title !== sale.id && code(sale.id), saleBadges(sale)), view(sale)];
  });
}

export function noSales() {
  return may("changeSales")
    ? empty("bag", t.noSales, t.noSalesHint, linkButton("primary", t.newSale, "#/new"))
    : empty("bag", t.noSales, "");
}

/**
 * @param {AdminActivity} sale
 * @param {View} more
 */
export function saleLinks(sale, more) {
  /** @type {(label: string, href: string) => View} */
  const link = (label, href) => h("a", { href }, label);
  return div(
    "actions sale-links",
    link(t.report, `#/report/${sale.id}`),
    link(t.orders, `#/orders?activity=${sale.id}`),
    hasLines(sale) && link(t.entries, `#/entries/${sale.id}`),
    may("changeCoupons") && sale.items.some((item) => item.coupon) && link(t.coupons, `#/coupons/${sale.id}`),
    may("readLog") && link(t.log, `#/log?activity=${sale.id}`),
    link(t.inTheShop, `/#/sales/${sale.id}`),
    more,
  );
}
