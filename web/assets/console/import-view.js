// A spreadsheet is tried first without effect, and applied once the admin has seen what it changes.
import { formatCount, formatExactTime } from "../shared/format.js";
import { asProblem, noAnswer, withQuery } from "../shared/http.js";
import { formatMoney } from "../shared/money.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button, field, loading, notice } from "../shared/widgets.js";
import { request } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { code, heading, localZone, table, warningList } from "./parts.js";
import { explain, t } from "./text.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { AdminActivity, Change, FieldChange, ImportResult } from "../shared/types.js" */

const importTimeoutMS = 120_000;
const mostRows = 200;
const columns = "activity_id, activity_title, starts_at, ends_at, currency, item_id, item_title, price, stock";
const zones = [...new Set([localZone, "UTC", ...Intl.supportedValuesOf("timeZone")])];

let timezone = localZone;

/** @typedef {{name: string, content: Blob, preview?: ImportResult, etag?: string, problem?: Problem}} Upload */

/** @type {Upload | null} */
let upload = null;

/**
 * @param {Blob} body
 * @param {boolean} dryRun
 * @param {string} [etag] of the preview, so that nobody's edit since then is undone unseen
 */
function sendSheet(body, dryRun, etag) {
  return request(withQuery("/activities/import", { timezone, dry_run: String(dryRun) }), {
    method: "POST",
    body,
    headers: etag ? { "If-Match": etag } : {},
    timeoutMS: importTimeoutMS,
  });
}

/**
 * @param {string} name
 * @param {Blob} content
 */
async function preview(name, content) {
  /** @type {Upload} */
  const current = { name, content };
  upload = current;
  redraw();
  try {
    const response = await sendSheet(content, true);
    current.etag = response.headers.get("ETag") ?? "";
    current.preview = await response.json().catch(noAnswer);
  } catch (error) {
    current.problem = asProblem(error);
  }
  redraw();
}

/** @param {Event} event */
async function chooseFile(event) {
  const input = /** @type {HTMLInputElement} */ (event.currentTarget);
  const file = input.files?.[0];
  if (!file) return;
  // A copy, so that what is applied is what was previewed, even if the file is saved again.
  const content = new Blob([await file.arrayBuffer()]);
  input.value = ""; // Lets the same file be chosen again, once mended.
  preview(file.name, content);
}

/** @param {Event} event */
function chooseZone(event) {
  timezone = /** @type {HTMLSelectElement} */ (event.currentTarget).value;
  if (upload) preview(upload.name, upload.content);
}

export function importView() {
  return [
    heading(t.import, t.importHint),
    div(
      "card stack",
      div(
        "fields",
        h(
          "label",
          { class: "drop double" },
          h("b", null, upload?.name ?? t.chooseFile),
          span("hint", t.fileHint),
          h("input", { type: "file", accept: ".csv,.xlsx,.tsv,.txt", onChange: chooseFile }),
        ),
        field(
          t.timezone,
          h(
            "select",
            { name: "timezone", value: timezone, onChange: chooseZone },
            zones.map((zone) => h("option", { value: zone }, zone)),
          ),
          t.timezoneHint,
        ),
      ),
      p("hint", t.columnsNeeded, " ", code(columns)),
    ),
    upload && previewOf(upload),
  ];
}

/** @param {Problem} problem */
function refusal(problem) {
  const { badCells } = problem;
  return [
    notice("error", explain(problem)),
    badCells.length > 1 &&
      div(
        "card",
        table(badCells, (cell) => cell.detail, [{ title: t.badCells, kind: "wide", cell: (cell) => cell.detail }]),
      ),
  ];
}

/** @param {Upload} current */
function previewOf({ name, content, preview: result, etag, problem }) {
  if (!result) return problem ? refusal(problem) : loading();
  const changed = result.changes.filter((change) => change.action !== "unchanged");
  const apply = () =>
    act("import", async () => {
      try {
        await sendSheet(content, false, etag);
      } catch (error) {
        if (asProblem(error).status === 412) preview(name, content);
        throw error;
      }
      upload = null;
      location.hash = "#/sales";
      return t.imported(changed.length);
    });
  const withCaptcha = result.data.some(
    (sale) => sale.challenge === "captcha" && changed.some(({ id }) => id === sale.id),
  );
  return [
    div(
      "spread",
      div("", h("h2", null, t.preview), p("muted", t.previewHint)),
      button("primary", t.applyImport, apply, { disabled: !changed.length || isBusy("import") }),
    ),
    notice("warning", withCaptcha && t.captchaWarning),
    warningList(result.warnings),
    result.changes.map((change) => {
      const sale = result.data.find(({ id }) => id === change.id);
      return sale && changeCard(change, sale);
    }),
  ];
}

/**
 * @param {Change} change
 * @param {AdminActivity} sale as it would be
 */
function changeCard({ action, fields }, sale) {
  const tone = { create: "good", update: "calm", unchanged: "" }[action];
  const rows = action === "create" ? sale.items.length : (fields?.length ?? 0);
  return h(
    "section",
    { key: sale.id, class: "card stack", "data-change": sale.id },
    div(
      "",
      div("actions", h("h2", null, sale.title), span(`badge ${tone}`, t.changeActions[action])),
      p("hint", code(sale.id), ` · ${formatExactTime(sale.starts_at)} – ${formatExactTime(sale.ends_at)}`),
    ),
    action === "create" && newItems(sale),
    action === "update" && changedFields(fields ?? [], sale.currency),
    rows > mostRows && p("hint", t.andMore(rows - mostRows)),
  );
}

/** @param {AdminActivity} sale */
function newItems(sale) {
  return table(sale.items.slice(0, mostRows), (item) => item.id, [
    { title: t.item, kind: "wide", cell: (item) => [item.title, " ", span("hint", code(item.id))] },
    { title: t.fields.price, kind: "number", cell: (item) => formatMoney(item.price, sale.currency) },
    {
      title: t.fields["coupon.value"],
      kind: "number",
      cell: (item) => (item.coupon ? formatMoney(item.coupon.value, sale.currency) : "–"),
    },
    { title: t.fields.stock, kind: "number", cell: (item) => formatCount(item.stock) },
  ]);
}

/**
 * @param {FieldChange[]} fields
 * @param {string} currency
 */
function changedFields(fields, currency) {
  /**
   * @param {string} name
   * @param {FieldChange["to"]} value
   * @returns {string}
   */
  const shown = (name, value) => {
    if (name.endsWith("enabled")) return t.switches[value === false ? "false" : "true"];
    if (value == null) return "–";
    if (typeof value === "number" && /(price|value)$/.test(name)) return formatMoney(value, currency);
    if (typeof value === "string" && /(_at|_from)$/.test(name)) return formatExactTime(value);
    return typeof value === "object"
      ? Object.entries(value)
          .map(([key, inner]) => `${key}: ${shown(key, inner)}`)
          .join(", ")
      : String(value);
  };
  return table(fields.slice(0, mostRows), (row) => row.field, [
    { title: t.field, kind: "wide", cell: (row) => code(row.field) },
    { title: t.before, cell: (row) => span("muted", shown(row.field, row.from)) },
    { title: t.after, cell: (row) => h("b", null, shown(row.field, row.to)) },
  ]);
}
