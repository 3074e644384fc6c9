// Uploading the shop's own coupon codes.
import { formatCount } from "../shared/format.js";
import { asProblem, withQuery } from "../shared/http.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { field, notice } from "../shared/widgets.js";
import { call } from "./admin.js";
import { sales } from "./catalog.js";
import { partsOf } from "./code-parts.js";
import { explain } from "./messages.js";
import { t } from "./text.js";

/** @import { AdminItem } from "./types.js" */

/** @typedef {{share: number, added: number, duplicates: number, done?: boolean, failure?: string}} Upload */

const maxFileBytes = 256 * 2 ** 20;
const partTimeoutMS = 120_000;

/** @type {Map<string, Upload>} the latest of each item, by its path */
const uploads = new Map();

/**
 * @param {string} path of the item
 * @param {File} file
 * @param {string} column
 */
async function upload(path, file, column) {
  /** @type {Upload} */
  const state = { share: 0, added: 0, duplicates: 0 };
  uploads.set(path, state);
  redraw();
  const content = file.size <= maxFileBytes && (await file.arrayBuffer().catch(() => null));
  if (!content) state.failure = t.codesUnreadable;
  const parts = content ? partsOf(new Uint8Array(content)) : [];
  let codesOfTop = 0;
  for (const [n, { body, rowsBefore }] of parts.entries()) {
    try {
      /** @type {{added: number, duplicates: number}} */
      const reply = await call(withQuery(`${path}/codes`, { column }), {
        method: "POST",
        body,
        timeoutMS: partTimeoutMS,
      });
      state.added += reply.added;
      state.duplicates += reply.duplicates - codesOfTop;
      if (n === 0) codesOfTop = reply.added + reply.duplicates;
      state.share = (n + 1) / parts.length;
      redraw();
    } catch (error) {
      // The server counts rows from the start of the part.
      const problem = asProblem(error);
      problem.message = problem.message.replace(/(?<=\b(?:row|line) )\d+/g, (row) => String(Number(row) + rowsBefore));
      state.failure = explain(problem);
      break;
    }
  }
  state.done = true;
  redraw();
  sales.refresh();
}

/**
 * @param {string} path of the item
 * @param {AdminItem} item
 */
export function codeUpload(path, item) {
  const state = uploads.get(path);
  /** @param {Event} event */
  const onChange = async (event) => {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    const [file, column] = [input.files?.[0], input.form?.column.value.trim()];
    if (file) await upload(path, file, column);
    input.value = ""; // Lets the same file be chosen again, once mended.
  };
  return h(
    "form",
    { class: "stack", onSubmit: (/** @type {Event} */ event) => event.preventDefault() },
    item.unused_codes
      ? p("", h("b", null, t.unusedCodes(formatCount(item.unused_codes))))
      : notice("warning", t.noCodes),
    div(
      "fields",
      h(
        "label",
        { class: "drop double" },
        h("b", null, t.chooseCodes),
        span("hint", t.codesHint),
        h("input", { type: "file", accept: ".csv,.xlsx,.tsv,.txt", disabled: state && !state.done, onChange }),
      ),
      field(t.codeColumn, h("input", { name: "column" }), t.codeColumnHint),
    ),
    state && progressOf(state),
  );
}

/** @param {Upload} state */
function progressOf({ share, added, duplicates, done, failure }) {
  const tally = t.codesAdded(formatCount(added), formatCount(duplicates));
  if (failure) return notice("error", [p("", failure), share > 0 && p("", tally, " ", t.uploadAgain)]);
  return [
    h("progress", { value: share, "aria-label": t.uploading }),
    done ? notice("success", tally) : p("muted", tally),
  ];
}
