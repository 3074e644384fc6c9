import { formatCount, formatExactTime } from "../shared/format.js";
import { asProblem, withQuery } from "../shared/http.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, p } from "../shared/view.js";
import { badge, empty } from "../shared/widgets.js";
import { param } from "./address.js";
import { call } from "./admin.js";
import { saleOf } from "./catalog.js";
import { exportButtons } from "./download.js";
import { choiceFilter, filterForm, pager, paging, saleFilter, searchFilter } from "./filters.js";
import { closeButton } from "./order-controls.js";
import { code, heading, table } from "./parts.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { AdminOrder, Page } from "./types.js" */

const { queued: _, ...storedStatuses } = common.statuses;

const filters = () => ({
  activity: param("activity"),
  status: param("status"),
  [param("by") || "shopper"]: param("q"),
});

/** Read again only when asked for, as new orders would push the rows away from under the pointer. */
const orders = new Resource(
  () =>
    param("by") === "id" && param("q")
      ? `/orders/${param("q").replace(/\D/g, "") || 0}`
      : withQuery("/orders", { ...filters(), ...paging(), order: "desc" }),
  { everyMS: 3_600_000, section: "orders", read: readOrders },
);

/**
 * @param {string} path
 * @returns {Promise<Page<AdminOrder>>}
 */
async function readOrders(path) {
  if (path.includes("?")) return call(path);
  try {
    return { data: [await call(path)], next: null };
  } catch (error) {
    if (asProblem(error).status !== 404) throw error;
    return { data: [], next: null };
  }
}

export function ordersView() {
  return [
    heading(t.orders, t.ordersHint, exportButtons("orders", filters())),
    filterForm(
      saleFilter(),
      choiceFilter(t.status, "status", { "": t.all, ...storedStatuses }),
      choiceFilter(t.search, "by", { "": t.shopper, id: t.order, payment_id: t.payment }),
      searchFilter(t.exactId, "q"),
    ),
    orders.show(({ data, next }) => [
      data.length ? div("card", orderTable(data)) : empty("receipt", t.noOrders, t.noOrdersHint),
      pager(next),
    ]),
  ];
}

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
    {
      title: t.amount,
      cell: (order) => [
        formatMoney(order.amount, order.currency),
        order.payment_id && p("hint", code(order.payment_id)),
      ],
    },
    { title: t.actions, kind: "buttons", cell: closeButton },
  ]);
}

/** @param {AdminOrder} order */
function itemOf(order) {
  const sale = saleOf(order.activity_id);
  const item = sale?.items.find(({ id }) => id === order.item_id);
  return [
    `${item?.title ?? order.item_id} × ${formatCount(order.quantity)}`,
    p("hint", sale?.title ?? order.activity_id),
    order.coupon_code && p("hint", code(order.coupon_code)),
  ];
}

/** @param {AdminOrder} order */
function statusOf({ status, restocked }) {
  return [badge(status), status === "refunded" && p("hint", restocked ? t.restocked : t.notRestocked)];
}
