// What the admin hears about the last action.
import { asProblem } from "../shared/http.js";
import { icon } from "../shared/icons.js";
import { common } from "../shared/text.js";
import { div, redraw } from "../shared/view.js";
import { button, notice } from "../shared/widgets.js";
import { explain } from "./messages.js";

const successShownMS = 5000;

/** @typedef {{tone: "success" | "warning" | "error", text: string}} Message */

/** @type {Message | null} */
let message = null;

/** @type {Set<string>} */
const underWay = new Set();

/** @param {string} key */
export const isBusy = (key) => underWay.has(key);

/**
 * Runs an action once at a time for its key, and reports how it went.
 * @param {string} key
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
