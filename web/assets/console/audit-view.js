import { formatCount, formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, span } from "../shared/view.js";
import { button, empty, field, form, loading, notice, submitButton } from "../shared/widgets.js";
import { param, setParams } from "./address.js";
import { call, scanTimeoutMS } from "./admin.js";
import { saleName, saleOptions } from "./catalog.js";
import { reworded } from "./details.js";
import { act, askFirst, isBusy } from "./feedback.js";
import { troubleLine } from "./health.js";
import { code, heading, options, table } from "./parts.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { Audit } from "./types.js" */

/** The promises that are checked by comparing Redis with the ledger. */
const needGates = ["no_undersell", "win_kept", "one_live_order", "entry_kept"];

/** @type {{audit: Audit, activity: string, at: string} | null} */
let result = null;

/**
 * An audit reads every order, so it runs only when asked for.
 * @param {string} activity
 */
function run(activity) {
  result = null;
  act("audit", async () => {
    result = {
      audit: await call(withQuery("/audit", { activity }), { timeoutMS: scanTimeoutMS }),
      activity,
      at: new Date().toISOString(),
    };
    return "";
  });
}

export function auditView() {
  /** @param {Event} event */
  const onChange = (event) => setParams({ activity: /** @type {HTMLSelectElement} */ (event.currentTarget).value });
  const chosen = param("activity");
  return [
    heading(t.audit, t.auditHint),
    form(
      "card control-row",
      (value) => run(value("activity")),
      field(
        t.sale,
        h("select", { name: "activity", value: chosen, onChange }, options({ "": t.all }), saleOptions(chosen)),
      ),
      submitButton(t.runAudit, isBusy("audit")),
    ),
    result ? verdict(result) : isBusy("audit") ? loading() : empty("shield", t.noAudit, t.noAuditHint),
  ];
}

/** @param {NonNullable<typeof result>} latest */
function verdict({ audit, activity, at }) {
  const promises = Object.entries(t.promises).map(([promise, wording]) => {
    const broken = audit.problems.some((problem) => problem.promise === promise);
    const unsure = audit.not_checked.length > 0 && needGates.includes(promise);
    const [tone, word] = broken ? ["bad", t.broken] : unsure ? ["wary", t.notChecked] : ["good", t.kept];
    return div("spread promise", wording, span(`badge ${tone}`, word));
  });
  const skipped = audit.not_checked.map(({ title, activity_id: id }) => (title === id ? id : `${title} (${id})`));
  return [
    audit.ok ? skipped.length === 0 && notice("success", t.auditPassed) : notice("error", t.auditFailed),
    audit.troubles.map((trouble) => notice("error", troubleLine(trouble))),
    notice("warning", skipped.length > 0 && t.inFlight(formatCount(audit.in_flight), skipped.join(", "))),
    div("card", promises, p("hint", `${activity || t.all} · ${formatExactTime(at)}`)),
    audit.problems.length > 0 &&
      div(
        "card",
        table(audit.problems, (problem) => JSON.stringify(problem), [
          {
            title: t.cause,
            kind: "wide",
            cell: (problem) => [reworded(problem.detail), p("hint", wordFor(t.promises, problem.promise))],
          },
          { title: t.sale, cell: (problem) => saleName(problem.activity_id) },
          { title: t.item, cell: (problem) => code(problem.item_id ?? "–") },
          {
            title: t.actions,
            kind: "buttons",
            cell: (problem) =>
              problem.rejected_order_ids
                ? may("closeOrders") && acknowledgeButton(problem.rejected_order_ids, activity)
                : problem.promise === "no_undersell" &&
                  problem.activity_id &&
                  may("changeSales") &&
                  rebuildButton(problem.activity_id, activity),
          },
        ]),
      ),
  ];
}

/**
 * @param {string} saleId
 * @param {string} activity what to audit again afterwards
 */
function rebuildButton(saleId, activity) {
  const question = { title: t.rebuildQuestion, explanation: t.rebuildHint, yes: t.rebuild };
  const rebuild = async () => {
    await call(`/activities/${saleId}/rebuild`, { method: "POST" });
    run(activity);
    return t.rebuilt;
  };
  return button("small", t.rebuild, () => askFirst(question, rebuild));
}

/**
 * @param {string[]} orderIds
 * @param {string} activity what to audit again afterwards
 */
function acknowledgeButton(orderIds, activity) {
  const question = {
    title: t.acknowledgeQuestion,
    explanation: t.acknowledgeHint(orderIds.join(", ")),
    yes: t.acknowledge,
  };
  const acknowledge = async () => {
    for (const id of orderIds) await call(`/orders/${id}/acknowledge`, { method: "POST" });
    run(activity);
    return "";
  };
  return button("small", t.acknowledge, () => askFirst(question, acknowledge));
}
