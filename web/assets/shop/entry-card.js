import { ask } from "../shared/dialog.js";
import { formatCount, formatNearTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { button, linkButton, notice } from "../shared/widgets.js";
import { stateOf } from "./catalog.js";
import { drawPoller } from "./draws.js";
import { isWaiting, withdraw, withdrawals } from "./entries.js";
import { facts } from "./facts.js";
import { itemOf } from "./own-items.js";
import { picture } from "./picture.js";
import { rehearsalNotice } from "./rehearsal.js";
import { explain, formatPrice, t } from "./text.js";

/** @import { Entry, ShopActivity } from "../shared/types.js" */

/**
 * Where an entry stands, in a few words.
 * @param {ShopActivity} sale
 * @param {Entry} entry
 */
export function standingOf(sale, entry) {
  if (!isWaiting(entry)) return wordFor(common.entryStatuses, entry.status);
  if (beforeDraw(sale)) return t.inDraw;
  if (beingDrawn(sale, entry)) return t.beingDrawn;
  return entry.position ? t.placeInLine(formatCount(entry.position)) : t.inLine;
}

/** @param {ShopActivity} sale */
const beforeDraw = (sale) => Boolean(sale.draw) && Date.parse(sale.server_time) < Date.parse(sale.starts_at);

/**
 * @param {ShopActivity} sale
 * @param {Entry} entry
 */
const beingDrawn = (sale, entry) => Boolean(sale.draw) && (stateOf(sale) === "drawing" || !entry.position);

/**
 * @param {ShopActivity} sale
 * @param {Entry} entry
 */
function explanationOf(sale, entry) {
  if (!isWaiting(entry)) return wordFor(t.entryEndings, entry.reason ?? entry.status, "");
  if (beforeDraw(sale)) return t.inDrawHint(formatNearTime(sale.starts_at));
  if (beingDrawn(sale, entry)) return drawPoller(sale.id).value?.delay ? t.drawDelayed : t.beingDrawnHint;
  return t.inLineHint;
}

/**
 * @param {ShopActivity} sale
 * @param {Entry} entry
 */
export function entryCard(sale, entry) {
  const id = entry.entry_id;
  const item = itemOf(sale.id, entry.item_id);
  const problem = withdrawals.problems.get(id);
  const askToWithdraw = () =>
    ask({
      title: t.withdrawQuestion,
      explanation: beforeDraw(sale) ? t.withdrawFromDrawHint : t.withdrawFromLineHint,
      yes: t.withdraw,
      proceed: () => withdraw(sale.id, id),
    });
  return h(
    "article",
    { key: id, class: "card order", "data-entry": id },
    div(
      "order-head",
      picture(item ?? { id: entry.item_id }, sale.currency),
      div(
        "",
        h("h3", null, item?.title ?? sale.title),
        p("hint", t.times(entry.quantity)),
        div(
          "spread",
          span("price", formatPrice(entry.price * entry.quantity, sale.currency)),
          span(`badge ${isWaiting(entry) ? "calm" : ""}`, standingOf(sale, entry)),
        ),
      ),
    ),
    rehearsalNotice(sale),
    p("muted", explanationOf(sale, entry)),
    isWaiting(entry) && notice("error", problem && explain(problem)),
    div(
      "actions fill",
      isWaiting(entry) && button("", t.withdraw, askToWithdraw, { disabled: withdrawals.busy.has(id) }),
      sale.draw && linkButton("", common.checkDraw, `#/draws/${sale.id}`),
    ),
    facts([t.entryNumber, id]),
  );
}
