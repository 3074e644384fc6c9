// The buttons that duplicate, pause, resume, end and delete a sale. One that cannot be used
// is switched off, since taking it away would move the others.
import { asProblem, withQuery } from "../shared/http.js";
import { h } from "../shared/view.js";
import { button, field } from "../shared/widgets.js";
import { call, removeIfThere, request } from "./admin.js";
import { sales } from "./catalog.js";
import { localText, readTime, time } from "./editor/kinds.js";
import { act, askFirst, isBusy } from "./feedback.js";
import { checkbox, localZone } from "./parts.js";
import { t } from "./text.js";

/** @import { AdminActivity, AdminItem } from "./types.js" */

const idInput = { required: true, pattern: "[A-Za-z0-9_\\-]{1,64}", autocapitalize: "none", spellcheck: false };

/**
 * @param {string} saleId
 * @param {string} suffix of the sale's URL
 * @param {string} success
 */
async function change(saleId, suffix, success) {
  await request(`/activities/${saleId}${suffix}`, { method: "POST" });
  await sales.refresh();
  return success;
}

/**
 * @param {AdminActivity} sale
 * @param {AdminItem} [item] pauses only this
 */
export function pauseButton(sale, item) {
  const { paused, title } = item ?? sale;
  const suffix = withQuery(paused ? "/resume" : "/pause", { item: item?.id ?? "" });
  const toggle = () => act(sale.id, () => change(sale.id, suffix, paused ? t.resumed(title) : t.paused(title)));
  const over = sale.state === "ended" || sale.unlisted || item?.unlisted;
  return button("small pause", paused ? t.resume : t.pause, toggle, {
    disabled: over || isBusy(sale.id) || Boolean(item && sale.paused),
  });
}

/** @param {AdminActivity} sale */
export function duplicateButton(sale) {
  /** @param {(name: string) => string} value */
  const copy = async (value) => {
    const json = {
      id: value("id"),
      starts_at: String(readTime("starts_at", value("starts_at"))),
      rehearsal: value("rehearsal") !== "",
    };
    try {
      await request(`/activities/${sale.id}/copy`, { method: "POST", json });
    } catch (error) {
      if (asProblem(error).code !== "conflict" || !(await isCopied(sale, json))) throw error;
    }
    await sales.refresh();
    return t.duplicated(sale.title, json.id);
  };
  const question = () => ({
    title: t.duplicateQuestion(sale.title),
    explanation: t.duplicateHint,
    fields: [
      field(t.fields.id, h("input", { ...idInput, name: "id", defaultValue: freeId(sale.id) }), t.fieldHints.id),
      field(
        t.fields.starts_at,
        h("input", { ...time.input, name: "starts_at", required: true, defaultValue: weeksLater(sale.starts_at) }),
        t.timesAreIn(localZone),
      ),
      checkbox(t.copyAsRehearsal, { name: "rehearsal", defaultChecked: sale.rehearsal }),
    ],
    yes: t.duplicate,
  });
  return button("small", t.duplicate, () => askFirst(question(), copy));
}

/**
 * Whether the sale that has the id is that copy, as after a try whose answer was lost.
 * @param {AdminActivity} original
 * @param {{id: string, starts_at: string, rehearsal: boolean}} wanted
 */
async function isCopied(original, { id, starts_at: start, rehearsal }) {
  if (id === original.id) return false;
  /** @type {AdminActivity} */
  const found = await call(`/activities/${id}`);
  const sameStart = Date.parse(found.starts_at) === Date.parse(start);
  return sameStart && found.title === original.title && Boolean(found.rehearsal) === rehearsal;
}

/**
 * The first of drop-2, drop-3 and so on that no sale has.
 * @param {string} id
 */
function freeId(id) {
  const taken = new Set(sales.value?.map((sale) => sale.id));
  let number = 2;
  while (taken.has(`${id.slice(0, 60)}-${number}`)) number++;
  return `${id.slice(0, 60)}-${number}`;
}

/**
 * The same local time on the same weekday, at least a week later and still to come.
 * @param {string} start
 */
function weeksLater(start) {
  const at = new Date(start);
  do at.setDate(at.getDate() + 7);
  while (at.getTime() < Date.now());
  return localText(at.getTime());
}

/** @param {AdminActivity} sale */
export function endButton({ id, title, state }) {
  const question = { title: t.endQuestion(title), explanation: t.endHint, yes: t.end };
  const end = () => change(id, "/end", t.ended(title));
  return button("small", t.end, () => askFirst(question, end), { disabled: state === "ended" });
}

/** @param {AdminActivity} sale */
export function deleteButton({ id, title, rehearsal, has_orders: hasOrders }) {
  const explanation = rehearsal ? t.deleteRehearsalHint : t.deleteHint;
  const question = { title: t.deleteQuestion(title), explanation, yes: t.delete };
  const remove = async () => {
    await removeIfThere(`/activities/${id}`);
    await sales.refresh();
    return t.deleted(title);
  };
  const disabled = hasOrders && !rehearsal;
  return button("small", t.delete, () => askFirst(question, remove), {
    disabled,
    title: disabled ? t.onlyWithoutOrders : undefined,
  });
}
