import { formatExactTime } from "../shared/format.js";
import { div, p } from "../shared/view.js";
import { button, empty } from "../shared/widgets.js";
import { list, request } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { code, heading, table } from "./parts.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { DeadLetter } from "../shared/types.js" */

/** @type {Resource<DeadLetter[]>} */
const letters = new Resource(() => list("/dead-letters"), { everyMS: 5000, section: "dead-letters" });

export function deadLettersView() {
  return [
    heading(t.deadLetters, t.deadLettersHint),
    letters.show((rows) =>
      rows.length ? div("card", letterTable(rows)) : empty("check", t.noDeadLetters, t.noDeadLettersHint),
    ),
  ];
}

/** @param {DeadLetter[]} rows */
function letterTable(rows) {
  return table(rows, (row) => row.id, [
    {
      title: t.cause,
      kind: "wide",
      cell: (row) => [row.error, p("hint", `#${row.id} · ${formatExactTime(row.failed_at)}`)],
    },
    { title: t.sale, cell: (row) => code(row.activity_id ?? "–") },
    { title: t.orders, kind: "number", cell: (row) => row.order_ids?.length ?? 0 },
    { title: t.attempts, kind: "number", cell: (row) => row.attempts },
    {
      title: t.actions,
      kind: "buttons",
      cell: ({ id }) => button("small", t.replay, () => replay(id), { disabled: isBusy(`letter ${id}`) }),
    },
  ]);
}

/** @param {string} id */
function replay(id) {
  act(`letter ${id}`, async () => {
    await request(`/dead-letters/${id}/replay`, { method: "POST" });
    letters.poller.refresh();
    return t.replayed;
  });
}
