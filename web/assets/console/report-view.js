// What a sale brought in, who came, and how it went over time.
import { formatCount } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, h, p } from "../shared/view.js";
import { chart, colors, lines } from "./chart.js";
import { demandCard } from "./demand.js";
import { exportButtons } from "./download.js";
import { figures, heading, itemName, table } from "./parts.js";
import { Resource } from "./resource.js";
import { shownSaleId } from "./sale-page.js";
import { t } from "./text.js";

/** @import { Column } from "./parts.js" */
/** @import { AdminActivity, Demand, ItemReport, Report } from "./types.js" */

const polling = { everyMS: 10_000, section: "report" };

/** @type {Resource<Report>} */
const report = new Resource(() => withQuery("/report", { activity: shownSaleId() }), polling);

/** @type {Resource<Demand>} */
const demand = new Resource(() => `/activities/${shownSaleId()}/demand`, polling);

/** @param {AdminActivity} sale */
export function reportView(sale) {
  return [
    heading(t.report, t.reportHint, exportButtons("orders", { activity: sale.id }, t.exportOrders)),
    report.show((read) => [totals(read), timeline(read), div("card report", itemTable(read))]),
    demandCard(sale, demand),
  ];
}

/** @param {Report} read */
function totals({ total, currency }) {
  return figures([
    [t.revenue, formatMoney(total.revenue, currency)],
    [t.unitsSold, formatCount(total.units_sold)],
    [t.refunded, formatMoney(total.refunded_amount, currency)],
    total.coupons_issued > 0
      ? [t.couponsUsed, couponsUsed(total)]
      : [t.unpaidOrders, formatCount(total.orders.unpaid ?? 0)],
  ]);
}

/** @param {Report["total"]} counted */
const couponsUsed = ({ coupons_redeemed: used, coupons_issued: issued }) =>
  `${formatCount(used)} / ${formatCount(issued)}`;

/**
 * Running totals, so that the legend ends on the sale's own.
 * @param {Report} read
 */
function timeline({ timeline: { step_seconds: step, points } }) {
  if (!points[0]) return null;
  const start = Date.parse(points[0].at) / 1000;
  const samples = [{ second: start, values: [0, 0] }];
  let [claims, sales] = [0, 0];
  for (const point of points) {
    claims += point.claims;
    sales += point.sales;
    samples.push({ second: Date.parse(point.at) / 1000 + step, values: [claims, sales] });
  }
  return chart({
    title: t.timelineChart,
    samples,
    lines: lines([t.claimsWon, colors.blue], [t.ordersConfirmed, colors.green]),
  });
}

/** @param {Report} read */
function itemTable({ items, total, currency }) {
  /** @type {(title: string, name: "revenue" | "refunded_amount" | "discount_given" | "redeemed_order_total") => Column<ItemReport>} */
  const money = (title, name) => ({ title, kind: "number", cell: (item) => formatMoney(item[name], currency) });
  /** @type {Column<ItemReport>[]} */
  const couponColumns = [
    { title: t.couponsUsed, kind: "number", cell: couponsUsed },
    money(t.discountGiven, "discount_given"),
    money(t.spentWithCoupons, "redeemed_order_total"),
  ];
  const rows = items.length > 1 ? [...items, { ...total, id: "", title: t.total }] : items;
  return table(rows, ({ id }) => id, [
    {
      title: t.item,
      kind: "wide",
      cell: (item) => [item.id ? itemName(item) : h("b", null, item.title), ordersOf(item)],
    },
    { title: t.unitsSold, kind: "number", cell: (item) => formatCount(item.units_sold) },
    money(t.revenue, "revenue"),
    money(t.refunded, "refunded_amount"),
    ...(total.coupons_issued > 0 ? couponColumns : []),
  ]);
}

/** @param {ItemReport} item */
function ordersOf({ orders }) {
  const counts = Object.entries(orders)
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${wordFor(common.statuses, status)}\u00a0${formatCount(count)}`);
  return p("hint", counts.join(" · "));
}
