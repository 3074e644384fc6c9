// Loading and saving the sale that is being edited.
import { asProblem, noAnswer, Problem } from "../shared/http.js";
import { redraw } from "../shared/view.js";
import { request } from "./admin.js";
import { definitionOf, draftOf, Unreadable } from "./draft.js";
import { act } from "./feedback.js";
import { t } from "./text.js";

/** @import { AdminActivity, Warning } from "../shared/types.js" */
/** @import { Draft } from "./draft.js" */

export const editor = {
  /** @type {Draft | null} */
  draft: null,
  /** @type {Problem | null} why there is no draft */
  problem: null,
  etag: "",
  wrongField: "",
  /** @type {Warning[]} what the last save was warned of */
  warnings: [],
};

let openings = 0;

/** @param {string} [saleId] left out for a new sale */
export async function openEditor(saleId) {
  const opening = ++openings;
  Object.assign(editor, { draft: saleId ? null : draftOf(), problem: null, etag: "", wrongField: "", warnings: [] });
  if (!saleId) return;
  try {
    const response = await request(`/activities/${saleId}`);
    const draft = draftOf(await response.json().catch(noAnswer));
    // A proxy that compresses the reply marks its tag as weak.
    if (opening === openings)
      Object.assign(editor, { draft, etag: response.headers.get("ETag")?.replace(/^W\//, "") ?? "" });
  } catch (error) {
    editor.problem = asProblem(error);
  }
  redraw();
}

/** @param {Draft} draft */
export function save(draft) {
  editor.wrongField = "";
  act("save", async () => {
    try {
      await put(draft);
    } catch (error) {
      const problem =
        error instanceof Unreadable
          ? new Problem(400, { code: "invalid", detail: `${error.field}: ${t.unreadable}` })
          : asProblem(error);
      pointAt(draft, problem.message.split(":")[0] ?? "");
      throw problem;
    }
    if (!editor.warnings.length) location.hash = "#/sales"; // With warnings, the form stays for mending.
    return t.saved(draft.texts.title);
  });
}

/** @param {Draft} draft */
async function put(draft) {
  const { id } = draft.texts;
  const json = definitionOf(draft);
  /** @type {Record<string, string>} */
  const headers = draft.stored ? { "If-Match": editor.etag || "*" } : { "If-None-Match": "*" };
  const response = await request(`/activities/${encodeURIComponent(id)}`, { method: "PUT", json, headers }).catch(
    (error) => {
      const taken = !draft.stored && asProblem(error).status === 412;
      throw taken ? new Problem(400, { code: "invalid", detail: `id: ${t.idTaken}` }) : error;
    },
  );
  /** @type {AdminActivity & {warnings: Warning[]}} */
  const { warnings, ...saved } = await response.json().catch(noAnswer);
  if (editor.draft === draft)
    Object.assign(editor, { warnings, etag: response.headers.get("ETag") ?? "", draft: draftOf(saved) });
}

/**
 * @param {Draft} draft
 * @param {string} field such as items[2].stock
 */
function pointAt(draft, field) {
  editor.wrongField = field;
  const item = draft.items[Number(/^items\[(\d+)]/.exec(field)?.[1])];
  if (item) item.unfolded = true;
  requestAnimationFrame(() => document.getElementsByName(field)[0]?.focus());
}
