// Rewords the server's sentences, which are English and written for programmers.
import { t } from "./text.js";

/**
 * What stands for a value in a phrase of the server's. Only %w, a phrase within it, is reworded in turn.
 * @type {Record<string, string>}
 */
const gaps = {
  "%d": "(-?\\d+)",
  "%D": "(\\d{10,})", // A limit too large to be worth reading.
  "%q": '("(?:[^"\\\\]|\\\\.)*")',
  "%s": "(.+?)",
  "%w": "(.*?)",
};
const gap = /%[dDqsw]/g;

const phrases = Object.entries(t.details).map(([phrase, words]) => ({
  pattern: new RegExp(`^${phrase.replace(/[.?()[\]|+*]/g, "\\$&").replace(gap, (kind) => gaps[kind] ?? kind)}$`, "s"),
  kinds: phrase.match(gap) ?? [],
  words,
}));

/**
 * The first phrase that fits decides. What none fits, such as a database's own message, stays as it is.
 * @param {string} detail
 * @returns {string}
 */
export function reworded(detail) {
  for (const { pattern, kinds, words } of phrases) {
    const values = pattern.exec(detail);
    if (!values) continue;
    const said = words.replace(/\$(\d)/g, (_, n) =>
      kinds[n - 1] === "%w" ? reworded(values[n] ?? "") : (values[n] ?? ""),
    );
    return said.replace("：", ": ") === detail ? detail : said; // A colon alone is no rewording.
  }
  return detail;
}
