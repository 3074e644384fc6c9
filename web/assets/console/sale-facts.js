// A sale's state and times as shoppers meet them, which is not always as they were planned.
import { formatTime } from "../shared/format.js";
import { span } from "../shared/view.js";
import { badge } from "../shared/widgets.js";
import { disabledBadge } from "./parts.js";
import { t } from "./text.js";

/** @import { AdminActivity } from "./types.js" */

/** @param {AdminActivity} sale */
export function saleBadges(sale) {
  const { state, items, visible_from: visibleFrom } = sale;
  const hidden = state !== "ended" && visibleFrom && Date.parse(visibleFrom) > Date.now();
  const soldOut = state === "open" && items.every((item) => item.state === "sold_out");
  return [
    !(hidden && state === "open") && badge(soldOut ? "sold_out" : state),
    hidden && span("badge wary", t.hiddenUntil(formatTime(visibleFrom))),
    disabledBadge(sale),
  ];
}

/** @param {AdminActivity} sale */
export function saleTimes({ starts_at: start, ends_at: end, ended_at: ended }) {
  const early = ended && Date.parse(ended) < Date.parse(end);
  return `${formatTime(start)} – ${early ? t.endedEarly(formatTime(ended)) : formatTime(end)}`;
}
