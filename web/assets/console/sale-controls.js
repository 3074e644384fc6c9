// The buttons that pause, resume, end, rebuild and delete a sale.
import { ask } from "../shared/dialog.js";
import { withQuery } from "../shared/http.js";
import { button } from "../shared/widgets.js";
import { request } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { sales } from "./history.js";
import { t } from "./text.js";

/** @import { AdminActivity, AdminItem } from "../shared/types.js" */

/**
 * @param {string} saleId
 * @param {string} method
 * @param {string} suffix of the sale's URL
 * @param {string} success
 */
function change(saleId, method, suffix, success) {
  act(saleId, async () => {
    await request(`/activities/${saleId}${suffix}`, { method });
    await sales.poller.refresh();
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
export function endButton(sale) {
  const proceed = () => change(sale.id, "POST", "/end", t.ended(sale.title));
  return (
    sale.state !== "ended" &&
    button("small", t.end, () => ask({ title: t.endQuestion(sale.title), explanation: t.endHint, yes: t.end, proceed }))
  );
}

/** @param {AdminActivity} sale */
export function deleteButton(sale) {
  if (sale.state === "open" || sale.items.some((item) => item.held + item.sold > 0)) return null;
  const proceed = () => change(sale.id, "DELETE", "", t.deleted(sale.title));
  return button("small", t.delete, () =>
    ask({ title: t.deleteQuestion(sale.title), explanation: t.deleteHint, yes: t.delete, proceed }),
  );
}

/** @param {string} saleId */
export function rebuildButton(saleId) {
  const proceed = () => change(saleId, "POST", "/rebuild", t.rebuilt);
  return button("small", t.rebuild, () =>
    ask({ title: t.rebuildQuestion, explanation: t.rebuildHint, yes: t.rebuild, proceed }),
  );
}
