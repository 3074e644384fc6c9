// What the admin hears about the last action.
import { ask, isAsked, withdraw } from "../shared/dialog.js";
import { formatExactTime } from "../shared/format.js";
import { asProblem } from "../shared/http.js";
import { icon } from "../shared/icons.js";
import { common } from "../shared/text.js";
import { div, redraw } from "../shared/view.js";
import { button, notice } from "../shared/widgets.js";
import { explain } from "./messages.js";
import { t } from "./text.js";

/** @import { Repeatable } from "./types.js" */
/** @import { Question } from "../shared/dialog.js" */

const successShownMS = 5000;

/** @typedef {{tone: "success" | "warning" | "error", text: string}} Message */

/** @type {Message | null} */
let message = null;

/** @type {Set<string | object>} */
const underWay = new Set();

/** @param {string} key */
export const isBusy = (key) => underWay.has(key);

/**
 * Runs an action once at a time for its key, and reports how it went.
 * @param {string | object} key
 * @param {() => Promise<string | Message>} action returns the word of success, "" for none, or another message
 */
export async function act(key, action) {
  if (underWay.has(key)) return;
  underWay.add(key);
  clearFeedback();
  try {
    const result = await action();
    const shown = typeof result === "string" ? { tone: /** @type {const} */ ("success"), text: result } : result;
    if (shown.text) message = shown;
    if (shown.tone === "success") setTimeout(() => message === shown && clearFeedback(), successShownMS);
  } catch (error) {
    message = { tone: "error", text: explain(asProblem(error)) };
  } finally {
    underWay.delete(key);
    redraw();
  }
}

/**
 * Asks first, and then acts. A failure is told in the dialog, which keeps what was typed.
 * @param {Omit<Question, "proceed">} wording
 * @param {(value: (name: string) => string) => Promise<string | Message>} action as for act
 */
export function askFirst(wording, action) {
  const attempt = { busy: false, complaint: "" };
  /** @type {Question["proceed"]} */
  const proceed = (value) =>
    act(attempt, async () => {
      Object.assign(attempt, { busy: true, complaint: "" });
      try {
        const result = await action(value);
        withdraw(question);
        return result;
      } catch (error) {
        if (!isAsked(question)) throw error;
        Object.assign(attempt, { busy: false, complaint: explain(asProblem(error)) });
        return "";
      }
    });
  const question = { ...wording, attempt, proceed };
  ask(question);
}

/**
 * The word for a change that somebody else may have made first.
 * @param {Repeatable} reply
 * @param {string} success
 * @returns {string | Message}
 */
export function unlessRepeated({ already_done: done }, success) {
  return done ? { tone: "warning", text: t.alreadyDone(done.by, formatExactTime(done.at)) } : success;
}

export function clearFeedback() {
  message = null;
  redraw();
}

/** For when the admin has moved on from what went wrong. */
export function clearComplaint() {
  if (message?.tone !== "success") clearFeedback();
}

export function feedback() {
  return (
    message &&
    div(
      "toast",
      notice(message.tone, message.text),
      button("quiet square", icon("close"), clearFeedback, { "aria-label": common.close }),
    )
  );
}
