import { formatCount, formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, h, p } from "../shared/view.js";
import { badge, empty } from "../shared/widgets.js";
import { param } from "./address.js";
import { exportButtons } from "./download.js";
import { eraseButton } from "./erasure.js";
import {
  choiceFilter,
  chosenDays,
  dayFilters,
  filterForm,
  pager,
  paging,
  saleFilter,
  searchFilter,
  turnBackIfEmpty,
} from "./filters.js";
import { closeButton } from "./order-controls.js";
import { code, heading, rehearsalBadge, sumOf, table } from "./parts.js";
import { Resource } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { AdminOrder, Page } from "./types.js" */

const { queued: _, ...storedStatuses } = common.statuses;

function filters() {
  const { from, before } = chosenDays();
  return {
    activity: param("activity"),
    status: param("status"),
    q: param("q"),
    claimed_from: from,
    claimed_before: before,
  };
}

/**
 * Read again only when asked for, as new orders would push the rows away from under the pointer.
 * @type {Resource<Page<AdminOrder>>}
 */
const orders = new Resource(() => withQuery("/orders", { ...filters(), ...paging(), order: "desc" }), {
  everyMS: 3_600_000,
  section: "orders",
  onValue: turnBackIfEmpty,
});

export function ordersView() {
  return [
    heading(
      t.orders,
      t.ordersHint,
      exportButtons("orders", filters()),
      may("eraseShoppers") && eraseButton(foundShopper()),
    ),
    filterForm(
      saleFilter(),
      choiceFilter(t.status, "status", { "": t.all, ...storedStatuses }),
      dayFilters(),
      searchFilter(t.anyReference, "q"),
    ),
    orders.show(({ data, next }) => [
      data.length
        ? div("card stack", totalOf(data, Boolean(next || paging().cursor)), orderTable(data))
        : empty("receipt", t.noOrders, param("q") && t.noOrdersHint),
      pager(next),
    ]),
  ];
}

/** The one shopper whose orders a search has found, or "". */
function foundShopper() {
  const [id = "", another] = new Set(orders.value?.data.map((order) => order.shopper_id));
  return param("q") && !another ? id : "";
}

/**
 * @param {AdminOrder[]} rows
 * @param {boolean} paged whether there are others
 */
const totalOf = (rows, paged) =>
  h("b", null, (paged ? t.pageTotal : t.orderTotal)(formatCount(rows.length), sumOf(rows)));

/** @param {AdminOrder[]} rows */
function orderTable(rows) {
  return table(rows, (order) => order.id, [
    {
      title: t.order,
      kind: "wide",
      cell: (order) => div("order-id", code(order.id), p("hint", formatExactTime(order.claimed_at))),
    },
    { title: t.shopper, cell: (order) => order.shopper_id },
    { title: t.item, cell: itemOf },
    { title: t.status, cell: statusOf },
    { title: t.amount, cell: moneyOf },
    may("closeOrders") && { title: t.actions, kind: "buttons", cell: closeButton },
  ]);
}

/** @param {AdminOrder} order */
function itemOf(order) {
  return [
    `${order.item_title || order.item_id} × ${formatCount(order.quantity)}`,
    p("hint", order.activity_title || order.activity_id, " ", rehearsalBadge(order)),
    order.coupons.map((coupon) =>
      p("hint", coupon.code ? code(coupon.code) : t.hiddenCode, " · ", wordFor(common.couponStatuses, coupon.status)),
    ),
  ];
}

/** @param {AdminOrder} order */
function statusOf({ status, restocked, refund_reason: reason }) {
  return [
    badge(status),
    status === "refunded" && p("hint", restocked ? t.restocked : t.notRestocked),
    reason && p("hint", reason),
  ];
}

/** @param {AdminOrder} order */
function moneyOf(order) {
  const { currency, extra_amount: extra, refund_due: due } = order;
  return [
    formatMoney(order.amount, currency),
    !!extra && p("hint", t.plusExtra(formatMoney(extra, currency))),
    order.payment_id && p("hint", code(order.payment_id)),
    !!due &&
      p(
        "hint",
        h(
          "a",
          { href: `#/refunds?activity=${order.activity_id}` },
          t.dueBack(formatMoney(due, order.refund_due_currency ?? currency)),
        ),
      ),
  ];
}
