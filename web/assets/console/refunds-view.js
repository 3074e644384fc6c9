import { formatCount, formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { formatMoney, majorUnits } from "../shared/money.js";
import { div, h, p, span } from "../shared/view.js";
import { button, empty, submitButton } from "../shared/widgets.js";
import { param } from "./address.js";
import { call, list } from "./admin.js";
import { saleName, saleOf } from "./catalog.js";
import { saveTable } from "./download.js";
import { askFirst, unlessRepeated } from "./feedback.js";
import { choiceFilter, chosenDays, dayFilters, filterForm, pager, pageSize, paging, saleFilter } from "./filters.js";
import { code, heading, sumOf, table } from "./parts.js";
import { Resource, refreshResources } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { RefundDue, Repeatable } from "./types.js" */

const showsSettled = () => param("settled") === "true";

/** Read whole, for the total, and since payments' ids are in no order of time. */
const refunds = new Resource(
  () => withQuery("/refunds-due", { activity: param("activity"), settled: String(showsSettled()) }),
  { everyMS: 5000, section: "refunds", read: readRefunds },
);

/**
 * Open ones come oldest first, so that a new one moves none. Settled ones come latest first.
 * @param {string} path
 */
async function readRefunds(path) {
  /** @type {RefundDue[]} */
  const rows = await list(path);
  /** @param {RefundDue} row */
  const place = (row) => (row.settled_at ? -Date.parse(row.settled_at) : Date.parse(row.received_at));
  return rows.sort((a, b) => place(a) - place(b));
}

function refundsOfChosenDays() {
  const { from, before } = chosenDays();
  const [start, end] = [from ? Date.parse(from) : -Infinity, before ? Date.parse(before) : Infinity];
  return (refunds.value ?? []).filter(({ received_at: at }) => Date.parse(at) >= start && Date.parse(at) < end);
}

export function refundsView() {
  const rows = refundsOfChosenDays();
  // Settling may have emptied the last page.
  const first = Math.min(Number(paging().cursor) || 0, Math.floor((rows.length - 1) / pageSize) * pageSize);
  const end = first + pageSize;
  const narrowed = param("activity") || param("from") || param("to");
  return [
    heading(
      t.refundsDue,
      showsSettled() ? t.settledHint : t.refundsHint,
      span("hint", t.exportList),
      button("small", "CSV", exportRefunds, { disabled: !rows.length }),
    ),
    filterForm(
      saleFilter(),
      choiceFilter(t.status, "settled", { "": t.toPayBack, true: t.settledAt }),
      dayFilters(),
      submitButton(t.search),
    ),
    refunds.show(() => [
      rows.length
        ? div(
            "card stack",
            h("b", null, t.refundTotal(formatCount(rows.length), sumOf(rows))),
            refundTable(rows.slice(first, end)),
          )
        : empty(
            "check",
            narrowed ? t.noRefundsFound : showsSettled() ? t.noSettledRefunds : t.noRefunds,
            t.noRefundsHint,
          ),
      pager(end < rows.length ? String(end) : null),
    ]),
  ];
}

function exportRefunds() {
  const rows = refundsOfChosenDays().map((row) => ({
    payment_id: row.payment_id,
    received_at: row.received_at,
    shopper_id: row.shopper_id ?? "",
    order_id: row.order_id,
    activity_id: row.activity_id ?? "",
    activity_title: saleOf(row.activity_id ?? "")?.title ?? "",
    reason: row.reason,
    amount_major: majorUnits(row.amount, row.currency),
    currency: row.currency,
    settled_at: row.settled_at ?? "",
  }));
  saveTable([showsSettled() ? "refunds-settled" : "refunds-due", param("activity")], rows);
}

/** @param {RefundDue[]} rows */
function refundTable(rows) {
  return table(rows, (row) => row.payment_id, [
    {
      title: t.payment,
      kind: "wide",
      cell: (row) => [code(row.payment_id), p("hint", formatExactTime(row.received_at))],
    },
    { title: t.shopper, cell: (row) => row.shopper_id ?? "–" },
    {
      title: t.order,
      cell: ({ order_id: id, activity_id: saleId = "" }) => [
        p("order-id", code(id)),
        saleId && p("hint", saleName(saleId)),
      ],
    },
    { title: t.reason, cell: (row) => wordFor(t.reasons, row.reason) },
    { title: t.amount, kind: "number", cell: (row) => formatMoney(row.amount, row.currency) },
    showsSettled()
      ? { title: t.settledAt, cell: (row) => row.settled_at && formatExactTime(row.settled_at) }
      : may("settleRefunds") && { title: t.actions, kind: "buttons", cell: settleButton },
  ]);
}

/** @param {RefundDue} refund */
function settleButton({ payment_id: id, shopper_id: shopper, amount, currency }) {
  const settle = async () => {
    /** @type {Repeatable} */
    const reply = await call("/refunds-due/settle", { method: "POST", json: { payment_id: id } });
    refreshResources();
    return unlessRepeated(reply, t.settled);
  };
  const question = {
    title: t.settleQuestion(formatMoney(amount, currency)),
    explanation: t.settleHint,
    fields: p("", h("b", null, shopper), " ", code(id)),
    yes: t.settle,
  };
  return button("small", t.settle, () => askFirst(question, settle));
}
