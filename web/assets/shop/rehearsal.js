// A rehearsal works like any sale, so every view says that it is one.
import { h, span } from "../shared/view.js";
import { notice } from "../shared/widgets.js";
import { t } from "./text.js";

/** @import { DrawRecord, Order, ShopActivity } from "../shared/types.js" */
/** @import { Wish } from "./wishes.js" */

/** @typedef {ShopActivity | Order | DrawRecord | Wish} Subject */

/** @param {Subject | undefined} subject */
export const isRehearsal = (subject) => Boolean(subject?.rehearsal);

/** @param {Subject | undefined} subject */
export const rehearsalMark = (subject) => isRehearsal(subject) && span("badge wary rehearsal", t.rehearsal);

/** @param {Subject | undefined} subject */
export const rehearsalNotice = (subject) =>
  notice("warning", isRehearsal(subject) && [h("b", null, t.rehearsal), h("p", null, t.rehearsalHint)]);
