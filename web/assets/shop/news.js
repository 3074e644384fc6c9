// Word of what happened while the shopper looked elsewhere. It lies over the
// page and lets taps through, so it moves nothing.
import { icon } from "../shared/icons.js";
import { common } from "../shared/text.js";
import { div, redraw } from "../shared/view.js";
import { button, notice } from "../shared/widgets.js";
import { rehearsalMark } from "./rehearsal.js";
import { sessionEvents } from "./session.js";
import { t } from "./text.js";

/** @import { Subject } from "./rehearsal.js" */

/** @type {{tone: "success" | "warning", text: string, subject?: Subject} | null} */
let news = null;

/**
 * @param {"success" | "warning"} tone
 * @param {string} text
 * @param {Subject} [subject] what it is about
 */
export function tell(tone, text, subject) {
  news = { tone, text, subject };
  redraw();
}

export function clearNews() {
  news = null;
  redraw();
}

sessionEvents.addEventListener("change", clearNews);
addEventListener("hashchange", clearNews);

/** @param {boolean} stale whether what the page shows could not be read again */
export function newsView(stale) {
  const close = button("quiet square", icon("close"), clearNews, { "aria-label": common.close });
  return div(
    "news",
    notice("warning", stale && t.stale),
    news && notice(news.tone, [rehearsalMark(news.subject), " ", news.text, close]),
  );
}
