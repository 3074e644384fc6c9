import { ask } from "../shared/dialog.js";
import { formatCount, formatExactTime } from "../shared/format.js";
import { asProblem, noAnswer, withQuery } from "../shared/http.js";
import { formatMoney } from "../shared/money.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, button, empty, field, form, submitButton } from "../shared/widgets.js";
import { call, request } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { sales } from "./history.js";
import { code, heading, options, table } from "./parts.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { Order, Page } from "../shared/types.js" */

const pageSize = "50";
const exportTimeoutMS = 30 * 60_000;
const { queued: _, ...storedStatuses } = common.statuses;

let search = { activity: "", status: "", by: "shopper", text: "" };
/** @type {string[]} the cursor of each page after the first, up to the one shown */
let cursors = [];

const orders = new Resource(readOrders, { everyMS: 5000, section: "orders" });

/** @returns {Promise<Page<Order>>} */
async function readOrders() {
  const { activity, status, by, text } = search;
  if (by !== "id" || !text) {
    return call(withQuery("/orders", { activity, status, [by]: text, cursor: cursors.at(-1) ?? "", limit: pageSize }));
  }
  try {
    return { data: /^\d+$/.test(text) ? [await call(`/orders/${text}`)] : [], next: null };
  } catch (error) {
    if (asProblem(error).status !== 404) throw error;
    return { data: [], next: null };
  }
}

/** @param {string[]} next */
function turnTo(next) {
  cursors = next;
  orders.reload();
}

export function ordersView() {
  const exports = ["xlsx", "csv", "jsonl"].map((format) =>
    button("small", format.toUpperCase(), () => exportOrders(format), { disabled: isBusy("export") }),
  );
  return [
    heading(t.orders, "", span("hint", search.activity ? t.exportSale : t.exportAll), exports),
    searchForm(),
    orders.show(results),
  ];
}

function searchForm() {
  /** @param {Event} event */
  const onChange = (event) => /** @type {HTMLSelectElement} */ (event.currentTarget).form?.requestSubmit();
  const saleChoices = sales.value?.map(({ id, title }) => h("option", { key: id, value: id }, title));
  return form(
    "card filters",
    (value) => {
      search = { activity: value("activity"), status: value("status"), by: value("by"), text: value("text").trim() };
      turnTo([]);
    },
    field(
      t.sale,
      h("select", { name: "activity", value: search.activity, onChange }, options({ "": t.all }), saleChoices),
    ),
    field(
      t.status,
      h("select", { name: "status", value: search.status, onChange }, options({ "": t.all, ...storedStatuses })),
    ),
    field(
      t.searchBy,
      h(
        "select",
        { name: "by", value: search.by, onChange },
        options({ shopper: t.shopper, id: t.order, payment_id: t.payment }),
      ),
    ),
    field(t.exactId, h("input", { name: "text", type: "search", defaultValue: search.text, autocapitalize: "none" })),
    submitButton(t.search),
  );
}

/** @param {Page<Order>} page */
function results({ data, next }) {
  if (data.length === 0 && cursors.length === 0) return empty("receipt", t.noOrders, t.noOrdersHint);
  return [
    div(
      "card",
      table(data, (order) => order.id, [
        {
          title: t.order,
          kind: "wide",
          cell: (order) => div("order-id", code(order.id), p("hint", formatExactTime(order.claimed_at))),
        },
        { title: t.shopper, cell: (order) => order.shopper_id },
        {
          title: t.item,
          cell: (order) => [`${order.item_id} × ${formatCount(order.quantity)}`, p("hint", order.activity_id)],
        },
        { title: t.status, cell: (order) => badge(order.status) },
        { title: t.amount, kind: "number", cell: (order) => formatMoney(order.amount, order.currency) },
        { title: t.actions, kind: "buttons", cell: closeButton },
      ]),
    ),
    (next || cursors.length > 0) &&
      div(
        "actions end",
        button("small", t.previous, () => turnTo(cursors.slice(0, -1)), { disabled: cursors.length === 0 }),
        span("hint", t.pageNumber(cursors.length + 1)),
        button("small", t.next, () => turnTo([...cursors, next ?? ""]), { disabled: !next }),
      ),
  ];
}

/** @param {Order} order */
function closeButton({ id, status }) {
  /**
   * @param {"cancel" | "refund"} action
   * @param {object} [json]
   */
  const close = (action, json) =>
    act(id, async () => {
      /** @type {{ replayed?: boolean }} */
      const { replayed } = await call(`/orders/${id}/${action}`, { method: "POST", json });
      orders.poller.refresh();
      if (replayed) return t.alreadyDone;
      return action === "cancel" ? t.orderCancelled : t.orderRefunded;
    });
  if (status === "unpaid") {
    return button("small", t.cancelOrder, () =>
      ask({
        title: t.cancelQuestion(id),
        explanation: t.cancelHint,
        yes: t.cancelOrder,
        proceed: () => close("cancel"),
      }),
    );
  }
  const fields = h(
    "label",
    { class: "actions" },
    h("input", { type: "checkbox", name: "restock", defaultChecked: true }),
    t.restock,
  );
  const refund = () =>
    ask({
      title: t.refundQuestion(id),
      explanation: t.refundHint,
      yes: t.refund,
      fields,
      proceed: (value) => close("refund", { restock: value("restock") !== "" }),
    });
  return status === "confirmed" && button("small", t.refund, refund);
}

/**
 * A link cannot carry the token. Fetching also means that a broken transfer leaves no partial file.
 * @param {string} format
 */
function exportOrders(format) {
  const { activity } = search;
  act("export", async () => {
    const response = await request(withQuery("/orders/export", { activity, format }), { timeoutMS: exportTimeoutMS });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob().catch(noAnswer));
    link.download = `orders${activity && `-${activity}`}.${format}`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    return t.exported(link.download);
  });
}
