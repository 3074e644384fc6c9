// What the admin hears about the last action.
import { asProblem } from "../shared/http.js";
import { icon } from "../shared/icons.js";
import { common } from "../shared/text.js";
import { div, redraw } from "../shared/view.js";
import { button, notice } from "../shared/widgets.js";
import { explain } from "./text.js";

const successShownMS = 5000;

/** @type {{tone: "success" | "error", text: string} | null} */
let message = null;

/** @type {Set<string>} */
const underWay = new Set();

/** @param {string} key */
export const isBusy = (key) => underWay.has(key);

/**
 * Runs an action once at a time for its key, and reports how it went.
 * @param {string} key
 * @param {() => Promise<string>} action returns the word of success, or "" for none
 */
export async function act(key, action) {
  if (underWay.has(key)) return;
  underWay.add(key);
  clearFeedback();
  try {
    const text = await action();
    const success = text ? { tone: /** @type {const} */ ("success"), text } : null;
    message = success;
    setTimeout(() => message === success && clearFeedback(), successShownMS);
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
