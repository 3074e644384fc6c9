// Who changed what, and when, in words.
import { formatCount, formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, span } from "../shared/view.js";
import { empty } from "../shared/widgets.js";
import { param } from "./address.js";
import { saleName } from "./catalog.js";
import { changesInWords } from "./changes.js";
import { chosenDays, dayFilters, filterForm, pager, paging, saleFilter, searchFilter } from "./filters.js";
import { code, heading, table } from "./parts.js";
import { Resource } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { FieldChange, LogLine, Page } from "./types.js" */

const changesAtFirst = 5;
const saidByAction = /(^|\.)(paused|blocked|status|attempts|ended_at|settled_at|acknowledged_at)$/;

const filters = () => ({ activity: param("activity"), actor: param("actor") });

/**
 * Read again only when asked for, as new lines would push the others away.
 * @type {Resource<Page<LogLine>>}
 */
const log = new Resource(
  () => (may("readLog") ? withQuery("/log", { ...filters(), ...chosenDays(), ...paging(), order: "desc" }) : ""),
  {
    everyMS: 3_600_000,
    section: "log",
  },
);

export function logView() {
  return [
    heading(t.log, t.logHint),
    filterForm(dayFilters(), saleFilter(), searchFilter(t.actorsName, "actor")),
    log.show(({ data, next }) => [
      data.length ? div("card log", lineTable(data)) : empty("list", t.noLogLines, param("actor") && t.wholeNameHint),
      pager(next),
    ]),
  ];
}

/** @param {LogLine[]} lines */
function lineTable(lines) {
  /** @type {(label: import("../shared/view.js").View, filter: Record<string, string>) => import("../shared/view.js").View} */
  const narrowing = (label, filter) =>
    h("a", { href: withQuery("#/log", { ...filters(), from: param("from"), to: param("to"), ...filter }) }, label);
  return table(lines, (line) => line.id, [
    {
      title: t.change,
      kind: "wide",
      cell: (line) => [
        p("", h("b", null, wordFor(t.logActions, line.action)), " ", targetOf(line)),
        detailsOf(line),
        line.reason && p("hint", `${t.reason}: ${line.reason}`),
      ],
    },
    {
      title: t.actor,
      cell: ({ actor, at }) => [
        narrowing(actor === "poll" ? t.upstream : actor, { actor }),
        p("hint", formatExactTime(at)),
      ],
    },
    { title: t.sale, cell: ({ activity_id: id }) => id && narrowing(saleName(id), { activity: id }) },
  ]);
}

/** @param {LogLine} line the first word of its action says what its target is */
function targetOf({ action, target, changes }) {
  const kind = action.split(".")[0] ?? "";
  if (["order", "payment", "shopper"].includes(kind))
    return h("a", { href: withQuery("#/orders", { q: target }) }, code(target));
  if (kind === "item") return code(target.replace(/^[^/]*\//, ""));
  if (kind === "activity") return code(/^items\[(.+)]\.paused$/.exec(changes[0]?.field ?? "")?.[1] ?? target);
  return kind !== "webhook" && code(`#${target}`);
}

/** @param {LogLine} line */
function detailsOf({ action, changes, currency = "" }) {
  const told = changes.filter(({ field }) => !saidByAction.test(field));
  const defines = /^activity\.(create|copy|import|update)$/.test(action);
  const rows = (defines ? termsInWords(told, currency) : told.map(factInWords)).map(({ label, before, after }) =>
    p("change", span("muted", `${label}: `), before !== "–" && `${before} → `, after),
  );
  const rest = rows.slice(changesAtFirst);
  return [
    rows.slice(0, changesAtFirst),
    rest.length > 0 &&
      h("details", null, h("summary", { class: "hint" }, t.moreChanges(formatCount(rest.length))), rest),
  ];
}

/**
 * A new sale lists all its terms, so those that say most come first, and defaults are left out.
 * @param {FieldChange[]} changes
 * @param {string} currency
 */
function termsInWords(changes, currency) {
  const words = changesInWords(changes, currency);
  if (!changes.some(({ field, from }) => field === "title" && from === null)) return words;
  /** @param {{field: string}} term */
  const weight = ({ field }) => ["items", "ends_at", "starts_at", "title"].findIndex((name) => field.startsWith(name));
  return words
    .filter(({ before, after }) => before !== after)
    .map((term) => ({ ...term, before: "–" }))
    .sort((a, b) => weight(b) - weight(a));
}

/** @param {FieldChange} change of a line that is no edit. What was removed is named as it was. */
function factInWords({ field, from, to }) {
  /** @param {FieldChange["to"]} value */
  const say = (value) => {
    if (value === null) return "–";
    if (typeof value === "boolean") return value ? t.yes : t.no;
    if (typeof value === "number") return formatCount(value);
    if (field.endsWith("_at")) return formatExactTime(String(value));
    return field === "role" ? wordFor(t.roles, String(value)) : String(value);
  };
  return { label: wordFor(t.logFields, field), before: say(to === null ? null : from), after: say(to ?? from) };
}
