import { empty, loading } from "../shared/widgets.js";
import { t } from "./text.js";

/**
 * Stands in for what has not been read, which must never look like "there is none".
 * @param {import("../shared/http.js").Problem | null} problem why the last read failed
 */
export const notKnown = (problem) => (problem ? empty("alert", t.unreachable, t.retrying) : loading());
