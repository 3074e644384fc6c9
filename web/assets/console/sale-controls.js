// The buttons that duplicate, pause, resume, end and delete a sale.
import { ask } from "../shared/dialog.js";
import { withQuery } from "../shared/http.js";
import { h } from "../shared/view.js";
import { button, field } from "../shared/widgets.js";
import { request } from "./admin.js";
import { sales } from "./catalog.js";
import { localText, readTime, time } from "./editor/kinds.js";
import { act, isBusy } from "./feedback.js";
import { localZone } from "./parts.js";
import { t } from "./text.js";

/** @import { AdminActivity, AdminItem } from "./types.js" */

const idInput = { required: true, pattern: "[A-Za-z0-9_\\-]{1,64}", autocapitalize: "none", spellcheck: false };

/**
 * @param {string} saleId
 * @param {string} method
 * @param {string} suffix of the sale's URL
 * @param {string} success
 */
function change(saleId, method, suffix, success) {
  act(saleId, async () => {
    await request(`/activities/${saleId}${suffix}`, { method });
    await sales.refresh();
    return success;
  });
}

/**
 * @param {AdminActivity} sale
 * @param {AdminItem} [item] pauses only this
 */
export function pauseButton(sale, item) {
  if (sale.state === "ended") return null;
  const { paused, title } = item ?? sale;
  const suffix = withQuery(paused ? "/resume" : "/pause", { item: item?.id ?? "" });
  const toggle = () => change(sale.id, "POST", suffix, paused ? t.resumed(title) : t.paused(title));
  return button("small", paused ? t.resume : t.pause, toggle, {
    disabled: isBusy(sale.id) || Boolean(item && sale.paused),
  });
}

/** @param {AdminActivity} sale */
export function duplicateButton(sale) {
  /** @param {(name: string) => string} value */
  const proceed = (value) =>
    act(sale.id, async () => {
      const json = { id: value("id"), starts_at: readTime("starts_at", value("starts_at")) };
      await request(`/activities/${sale.id}/copy`, { method: "POST", json });
      await sales.refresh();
      return t.duplicated(sale.title, json.id);
    });
  const open = () =>
    ask({
      title: t.duplicateQuestion(sale.title),
      explanation: t.duplicateHint,
      fields: [
        field(t.fields.id, h("input", { ...idInput, name: "id", defaultValue: freeId(sale.id) }), t.fieldHints.id),
        field(
          t.fields.starts_at,
          h("input", { ...time.input, name: "starts_at", required: true, defaultValue: weeksLater(sale.starts_at) }),
          t.timesAreIn(localZone),
        ),
      ],
      yes: t.duplicate,
      proceed,
    });
  return button("small", t.duplicate, open, { disabled: isBusy(sale.id) });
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
export function endButton(sale) {
  const proceed = () => change(sale.id, "POST", "/end", t.ended(sale.title));
  return (
    sale.state !== "ended" &&
    button("small", t.end, () => ask({ title: t.endQuestion(sale.title), explanation: t.endHint, yes: t.end, proceed }))
  );
}

/** @param {AdminActivity} sale */
export function deleteButton(sale) {
  if (sale.has_orders) return null;
  const proceed = () => change(sale.id, "DELETE", "", t.deleted(sale.title));
  return button("small", t.delete, () =>
    ask({ title: t.deleteQuestion(sale.title), explanation: t.deleteHint, yes: t.delete, proceed }),
  );
}
