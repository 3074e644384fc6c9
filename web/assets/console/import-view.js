// A spreadsheet is tried first without effect, and applied once the admin has seen what it changes.
import { asProblem, noAnswer, withQuery } from "../shared/http.js";
import { route } from "../shared/router.js";
import { tabStorage } from "../shared/storage.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button, field, loading, notice } from "../shared/widgets.js";
import { request } from "./admin.js";
import { changeTable, describe } from "./changes.js";
import { reworded } from "./details.js";
import { itemShape, saleShape } from "./editor/shape.js";
import { act, isBusy } from "./feedback.js";
import { explain, joined } from "./messages.js";
import { code, heading, itemName, localZone, rehearsalBadge, table } from "./parts.js";
import { t } from "./text.js";

/** @import { Problem } from "../shared/http.js" */
/** @import { AdminActivity, Change, ImportResult } from "./types.js" */

const importTimeoutMS = 120_000;
const columns = "activity_id, activity_title, starts_at, ends_at, currency, item_id, item_title, price, stock";
const zones = [...new Set([localZone, "UTC", ...Intl.supportedValuesOf("timeZone")])];

let timezone = tabStorage.get("timezone") ?? localZone;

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
function show(name, content) {
  upload = { name, content };
  preview(upload);
}

/** @param {Upload} current */
async function preview(current) {
  current.preview = undefined;
  redraw();
  try {
    const response = await sendSheet(current.content, true);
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
  show(file.name, content);
}

/** @param {Event} event */
function chooseZone(event) {
  timezone = /** @type {HTMLSelectElement} */ (event.currentTarget).value;
  tabStorage.set("timezone", timezone);
  if (upload) show(upload.name, upload.content);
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
    // The columns keep the names that they have in the sheet.
    notice(
      "error",
      problem.code === "invalid" ? joined(t.refusals.invalid, reworded(problem.message)) : explain(problem),
    ),
    badCells.length > 1 &&
      div(
        "card",
        table(badCells, (cell) => cell.detail, [
          { title: t.badCells, kind: "wide", cell: (cell) => reworded(cell.detail) },
        ]),
      ),
  ];
}

/** @param {ImportResult} result */
const changedIn = ({ changes }) => changes.filter((change) => change.action !== "unchanged");

/**
 * @param {Upload} current
 * @param {number} count of the sales that it changes
 * @returns {Promise<string | import("./feedback.js").Message>}
 */
async function apply(current, count) {
  try {
    await sendSheet(current.content, false, current.etag);
  } catch (error) {
    if (asProblem(error).status !== 412) throw error;
    await preview(current);
    if (!current.preview) throw current.problem;
    // If nothing is left to change, the edit was an earlier try whose answer was lost.
    if (changedIn(current.preview).length > 0) return { tone: "warning", text: t.previewOutdated };
  }
  if (upload === current) {
    upload = null;
    if (route()[0] === "import") location.hash = "#/sales";
  }
  return t.imported(count);
}

/** @param {Upload} current */
function previewOf(current) {
  const { preview: result, problem } = current;
  if (!result) return problem ? refusal(problem) : loading();
  const changed = changedIn(result);
  const withCaptcha = result.data.some(
    (sale) => sale.challenge === "captcha" && changed.some(({ id }) => id === sale.id),
  );
  return [
    div(
      "spread",
      div("", h("h2", null, t.preview), p("muted", `${t.previewHint} ${t.timesAreIn(localZone)}`)),
      button("primary", t.applyImport, () => act("import", () => apply(current, changed.length)), {
        disabled: !changed.length || isBusy("import"),
      }),
    ),
    notice("warning", withCaptcha && t.captchaWarning),
    result.warnings.map((warning) =>
      notice("warning", [code(warning.activity_id ?? ""), " ", reworded(warning.detail)]),
    ),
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
  return h(
    "section",
    { key: sale.id, class: "card stack", "data-change": sale.id },
    div(
      "actions",
      h("h2", null, sale.title),
      code(sale.id),
      rehearsalBadge(sale),
      span(`badge ${tone}`, t.changeActions[action]),
    ),
    action === "create" && newSale(sale),
    action === "update" && changeTable(fields ?? [], sale.currency),
  );
}

/** @param {AdminActivity} sale */
function newSale(sale) {
  return [
    p("muted", describe(saleShape, { ...sale, title: "", rehearsal: false }, sale.currency)),
    table(sale.items, (item) => item.id, [
      { title: t.item, kind: "wide", cell: itemName },
      { title: t.terms, kind: "wide", cell: (item) => describe(itemShape, { ...item, title: "" }, sale.currency) },
    ]),
  ];
}
