import { chinese, wordFor } from "../shared/language.js";
import { english } from "./text-en.js";
import { simplifiedChinese } from "./text-zh.js";

export const t = chinese ? simplifiedChinese : english;

/**
 * A sentence for the shopper about a refusal or a failure.
 * @param {import("../shared/http.js").Problem} problem
 */
export function explain(problem) {
  return wordFor(t.refusals, problem.document.state === "all_held" ? "all_held" : problem.code, t.refusals.internal);
}
