import { empty, loading } from "../shared/widgets.js";
import { t } from "./text.js";

/**
 * Stands in for what has not been read, which must never look like "there is none".
 * @param {import("../shared/http.js").Problem | null} problem why the last read failed
 */
export function notKnown(problem) {
  if (!problem) return loading();
  return empty("alert", t.unreachable, problem.status ? t.retryingOurFault : t.retrying);
}
