import { formatCount, formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, span } from "../shared/view.js";
import { empty, field, form, loading, notice, submitButton } from "../shared/widgets.js";
import { call } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { sales } from "./history.js";
import { code, heading, options, table } from "./parts.js";
import { rebuildButton } from "./sale-controls.js";
import { t } from "./text.js";

/** @import { Audit } from "../shared/types.js" */

const auditTimeoutMS = 5 * 60_000;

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
      audit: await call(withQuery("/audit", { activity }), { timeoutMS: auditTimeoutMS }),
      activity,
      at: new Date().toISOString(),
    };
    return "";
  });
}

export function auditView() {
  const choices = sales.value?.map(({ id, title }) => h("option", { key: id, value: id }, title));
  return [
    heading(t.audit, t.auditHint),
    form(
      "card control-row",
      (value) => run(value("activity")),
      field(t.sale, h("select", { name: "activity" }, options({ "": t.all }), choices)),
      submitButton(t.runAudit, isBusy("audit")),
    ),
    result ? verdict(result) : isBusy("audit") ? loading() : empty("shield", t.noAudit, t.noAuditHint),
  ];
}

/** @param {NonNullable<typeof result>} latest */
function verdict({ audit, activity, at }) {
  const promises = Object.entries(t.promises).map(([promise, wording]) => {
    const broken = audit.problems.some((problem) => problem.promise === promise);
    return div("spread promise", wording, span(`badge ${broken ? "bad" : "good"}`, broken ? t.broken : t.kept));
  });
  return [
    notice(audit.ok ? "success" : "error", audit.ok ? t.auditPassed : t.auditFailed),
    notice("info", audit.in_flight > 0 && t.inFlight(formatCount(audit.in_flight))),
    div("card", promises, p("hint", `${activity || t.all} · ${formatExactTime(at)}`)),
    audit.problems.length > 0 &&
      div(
        "card",
        table(audit.problems, (problem) => JSON.stringify(problem), [
          {
            title: t.cause,
            kind: "wide",
            cell: (problem) => [problem.detail, p("hint", wordFor(t.promises, problem.promise))],
          },
          { title: t.sale, cell: (problem) => code(problem.activity_id ?? "–") },
          { title: t.item, cell: (problem) => code(problem.item_id ?? "–") },
          {
            title: t.actions,
            kind: "buttons",
            cell: (problem) =>
              problem.promise === "no_undersell" && problem.activity_id && rebuildButton(problem.activity_id),
          },
        ]),
      ),
  ];
}
