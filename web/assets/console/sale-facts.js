// A sale's state and times as shoppers meet them, which is not always as they were planned.
import { formatTime } from "../shared/format.js";
import { span } from "../shared/view.js";
import { badge } from "../shared/widgets.js";
import { disabledBadge, rehearsalBadge } from "./parts.js";
import { t } from "./text.js";

/** @import { AdminActivity } from "./types.js" */

/** Of the items' states, the first of these speaks for an open sale. */
const itemStates = /** @type {const} */ ([
  "drawing",
  "open",
  "all_held",
  "between_releases",
  "paused",
  "sold_out",
  "ended",
]);

/** @param {AdminActivity} sale the API's own state knows only its times and its pause */
function stateOf({ state, items }) {
  return (state === "open" && itemStates.find((one) => items.some((item) => item.state === one))) || state;
}

/** @param {AdminActivity} sale */
export function saleBadges(sale) {
  const { state, visible_from: visibleFrom } = sale;
  const hidden = state !== "ended" && visibleFrom && Date.parse(visibleFrom) > Date.now();
  return [
    !(hidden && state === "open") && badge(stateOf(sale)),
    rehearsalBadge(sale),
    hidden && span("badge wary", t.hiddenUntil(formatTime(visibleFrom))),
    disabledBadge(sale),
  ];
}

/** @param {AdminActivity} sale */
export function saleTimes({ starts_at: start, ends_at: end, ended_at: ended }) {
  const early = ended && Date.parse(ended) < Date.parse(end);
  return `${formatTime(start)} – ${early ? t.endedEarly(formatTime(ended)) : formatTime(end)}`;
}
