import { ask } from "../shared/dialog.js";
import { formatTime } from "../shared/format.js";
import { fetchAll } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { formatMoney } from "../shared/money.js";
import { div } from "../shared/view.js";
import { button, empty } from "../shared/widgets.js";
import { call } from "./admin.js";
import { act } from "./feedback.js";
import { code, heading, table } from "./parts.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { Page, RefundDue } from "../shared/types.js" */

let settled = false;

const refunds = new Resource(
  () => fetchAll("/refunds-due", (url) => /** @type {Promise<Page<RefundDue>>} */ (call(`${url}&settled=${settled}`))),
  { everyMS: 5000, section: "refunds" },
);

export function refundsView() {
  const toggle = () => {
    settled = !settled;
    refunds.reload();
  };
  return [
    heading(t.refundsDue, t.refundsHint, button("small", settled ? t.showOpen : t.showSettled, toggle)),
    refunds.show((rows) =>
      rows.length
        ? div("card", refundTable(rows))
        : empty("check", settled ? t.noSettledRefunds : t.noRefunds, t.noRefundsHint),
    ),
  ];
}

/** @param {RefundDue[]} rows */
function refundTable(rows) {
  return table(rows, (row) => row.payment_id, [
    { title: t.payment, kind: "wide", cell: (row) => code(row.payment_id) },
    { title: t.order, cell: (row) => code(row.order_id) },
    { title: t.reason, cell: (row) => wordFor(t.reasons, row.reason) },
    { title: t.amount, kind: "number", cell: (row) => formatMoney(row.amount, row.currency) },
    {
      title: settled ? t.settledAt : t.actions,
      kind: "buttons",
      cell: (row) => (row.settled_at ? formatTime(row.settled_at) : settleButton(row)),
    },
  ]);
}

/** @param {RefundDue} refund */
function settleButton({ payment_id: id, amount, currency }) {
  const proceed = () =>
    act(id, async () => {
      /** @type {{ replayed?: boolean }} */
      const { replayed } = await call("/refunds-due/settle", { method: "POST", json: { payment_id: id } });
      refunds.poller.refresh();
      return replayed ? t.alreadyDone : t.settled;
    });
  return button("small", t.settle, () =>
    ask({ title: t.settleQuestion(formatMoney(amount, currency)), explanation: t.settleHint, yes: t.settle, proceed }),
  );
}
