// Loading, keeping and saving the sale that is being edited.
import { asProblem, noAnswer } from "../../shared/http.js";
import { tabStorage } from "../../shared/storage.js";
import { redraw } from "../../shared/view.js";
import { call, request } from "../admin.js";
import { act, clearComplaint } from "../feedback.js";
import { faultOf } from "../messages.js";
import { t } from "../text.js";
import { blankDraft, contentOf, definitionOf, draftOf, keptRows } from "./draft.js";
import { invalid } from "./kinds.js";
import { rebase } from "./rebase.js";

/** @import { Problem } from "../../shared/http.js" */
/** @import { JsonObject, Warning } from "../types.js" */
/** @import { Part } from "./draft.js" */
/** @import { TheirChange } from "./rebase.js" */

/**
 * One visit to the form. Replies go to the visit that asked, even if another is shown by then.
 * @typedef {object} Editor
 * @property {string} saleId empty for a new sale
 * @property {Part} [sale]
 * @property {string} [etag]
 * @property {Problem} [problem] why there is no sale
 * @property {{path: string, cause: string}} [fault] the field that the last save stumbled on
 * @property {Warning[]} [warnings] of the last save
 * @property {TheirChange[]} [theirChanges] that kept it from saving
 * @property {string} [search] narrows the items
 */

/** @type {Editor} */
export let editor = { saleId: "" };

/** @type {Map<string, Pick<Editor, "sale" | "etag">>} typing that is not saved yet, by the sale's id */
const unsaved = new Map(tabStorage.read("drafts", []));

export const isUnsaved = () => unsaved.has(editor.saleId);

/**
 * @param {Editor} visit
 * @param {boolean} kept
 */
function setKept({ saleId, sale, etag }, kept) {
  if (kept) unsaved.set(saleId, { sale, etag });
  else unsaved.delete(saleId);
  tabStorage.write("drafts", [...unsaved]);
}

/** @param {Response} response */
async function readSale(response) {
  /** @type {JsonObject & {warnings?: Warning[]}} */
  const stored = await response.json().catch(noAnswer);
  return { sale: draftOf(stored), etag: response.headers.get("ETag") ?? "*", warnings: stored.warnings };
}

/** @param {string} saleId empty for a new sale */
export async function openEditor(saleId) {
  /** @type {Editor} */
  const visit = { saleId, sale: saleId ? undefined : blankDraft(), ...unsaved.get(saleId) };
  editor = visit;
  redraw();
  if (visit.sale) return;
  try {
    Object.assign(visit, await readSale(await request(`/activities/${saleId}`)));
  } catch (error) {
    visit.problem = asProblem(error);
  }
  redraw();
}

/** @param {() => void} change of the draft */
export function edit(change) {
  change();
  setKept(editor, true);
  clearComplaint();
  redraw();
}

export function discardEdits() {
  setKept(editor, false);
  openEditor(editor.saleId);
}

/** @param {Part} sale the one shown */
export function save(sale) {
  const visit = Object.assign(editor, { fault: undefined, warnings: undefined, theirChanges: undefined });
  act("save", async () => {
    try {
      return await put(visit, sale);
    } catch (error) {
      if (asProblem(error).status === 404 && visit.etag) return offerToCreate(visit);
      pointAt(visit, sale, faultOf(asProblem(error)));
      throw error;
    }
  });
}

/**
 * @param {Editor} visit
 * @param {Part} sale
 */
async function put(visit, sale) {
  const [sent, json] = [contentOf(sale), definitionOf(sale)];
  if (!/^[\w-]{1,64}$/.test(String(json.id))) throw invalid("id", t.advice.id);
  const path = `/activities/${json.id}`;
  /** @type {Record<string, string>} */
  const headers = visit.etag ? { "If-Match": visit.etag } : { "If-None-Match": "*" };
  let stored;
  try {
    stored = await readSale(await request(path, { method: "PUT", json, headers }));
  } catch (error) {
    if (asProblem(error).status !== 412) throw error;
    stored = await readSale(await request(path));
    if (!(await wouldBe(path, json, stored.sale))) {
      if (!visit.etag) throw invalid("id", t.idTaken);
      Object.assign(visit, stored, { theirChanges: rebase(sale, stored.sale, false) });
      setKept(visit, true);
      scrollTo(0, 0);
      return "";
    }
  }
  const typedSince = contentOf(sale) !== sent;
  if (typedSince) rebase(sale, stored.sale, true);
  setKept(visit, false);
  Object.assign(visit, stored, { saleId: json.id });
  setKept(visit, typedSince);
  if (visit === editor && /^#\/(new|edit)/.test(location.hash)) {
    history.replaceState(null, "", `#/edit/${json.id}`);
    if (stored.warnings?.length) scrollTo(0, 0);
    else if (!typedSince) location.hash = "#/sales";
  }
  return (typedSince ? t.savedButTyping : t.saved)(String(json.title));
}

/**
 * For a sale that was deleted while it was edited.
 * @param {Editor} visit
 * @returns {import("../feedback.js").Message}
 */
function offerToCreate(visit) {
  visit.etag = undefined;
  setKept(visit, true);
  return { tone: "warning", text: t.deletedMeanwhile };
}

/**
 * Whether a definition is what is stored already, as after a save whose answer was lost.
 * @param {string} path
 * @param {JsonObject} json
 * @param {Part} stored
 */
async function wouldBe(path, json, stored) {
  try {
    return contentOf(draftOf(await call(`${path}?dry_run=true`, { method: "PUT", json }))) === contentOf(stored);
  } catch (error) {
    if (asProblem(error).refused) return false;
    throw error;
  }
}

/**
 * @param {Editor} visit
 * @param {Part} sale
 * @param {NonNullable<Editor["fault"]>} fault
 */
function pointAt(visit, sale, fault) {
  Object.assign(visit, { fault, search: "" });
  const item = keptRows(sale, "items")[Number(/^items\[(\d+)]/.exec(fault.path)?.[1])];
  if (item) item.unfolded = true;
  requestAnimationFrame(() => {
    const input = document.querySelector(`[name^="${fault.path || " "}"]`);
    input?.closest("details")?.setAttribute("open", "");
    if (input instanceof HTMLElement) input.focus();
  });
}
