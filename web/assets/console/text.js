import { chinese, wordFor } from "../shared/language.js";
import { english } from "./text-en.js";
import { simplifiedChinese } from "./text-zh.js";

export const t = chinese ? simplifiedChinese : english;

/**
 * What went wrong, followed by the server's own words, which are in English.
 * @param {import("../shared/http.js").Problem} problem
 */
export function explain(problem) {
  return `${wordFor(t.refusals, problem.code, t.refused)} ${problem.message}`.trim();
}
