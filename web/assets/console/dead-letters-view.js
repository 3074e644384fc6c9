import { formatExactTime } from "../shared/format.js";
import { div, h, p, span } from "../shared/view.js";
import { button, empty } from "../shared/widgets.js";
import { list, removeIfThere, request } from "./admin.js";
import { saleName } from "./catalog.js";
import { reworded } from "./details.js";
import { act, askFirst, isBusy } from "./feedback.js";
import { code, heading, table } from "./parts.js";
import { Resource, refreshResources } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { DeadLetter } from "./types.js" */

/** @type {Resource<DeadLetter[]>} */
const letters = new Resource(() => "/dead-letters?with_retrying=true", {
  everyMS: 3000,
  section: "dead-letters",
  read: (path) => /** @type {Promise<DeadLetter[]>} */ (list(path)),
});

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
      cell: (row) => [reworded(row.error), p("hint", `#${row.id} · ${formatExactTime(row.failed_at)}`), contentOf(row)],
    },
    { title: t.sale, cell: (row) => saleName(row.activity_id) },
    { title: t.orders, kind: "number", cell: (row) => (row.unreadable ? "?" : (row.order_ids?.length ?? 0)) },
    { title: t.attempts, kind: "number", cell: (row) => row.attempts },
    { title: t.actions, kind: "buttons", cell: buttons },
  ]);
}

/** @param {DeadLetter} letter */
function contentOf({ order_ids: orderIds, body }) {
  const links = orderIds?.map((id) => h("a", { href: `#/orders?q=${id}` }, code(id)));
  return h("details", null, h("summary", { class: "hint" }, t.content), div("actions", links), p("hint", code(body)));
}

/** @param {DeadLetter} letter */
function buttons({ id, unreadable, retry_at: retryAt }) {
  if (retryAt) return span("badge calm", t.retrying);
  if (!may("handleDeadLetters")) return span("hint", t.forAnOwner);
  const key = `letter ${id}`;
  /** @type {(sent: Promise<unknown>, success: string) => Promise<string>} */
  const change = async (sent, success) => {
    await sent.finally(refreshResources);
    return success;
  };
  const question = {
    title: t.discardQuestion(id),
    explanation: unreadable ? t.discardUnreadableHint : t.discardHint,
    yes: unreadable ? t.discardAnyway : t.discard,
  };
  const replay = () => change(request(`/dead-letters/${id}/replay`, { method: "POST" }), t.replayed(id));
  const discard = () => change(removeIfThere(`/dead-letters/${id}${unreadable ? "?force=true" : ""}`), t.discarded(id));
  return [
    button("small", t.replay, () => act(key, replay), { disabled: isBusy(key) }),
    " ",
    button("small", t.discard, () => askFirst(question, discard)),
  ];
}
