import { browserStorage, tabStorage } from "./storage.js";

// A link's choice outlasts a trip to the shop's login or checkout.
const linked = new URLSearchParams(location.search).get("lang") ?? tabStorage.get("language");
tabStorage.set("language", linked);

export const chinese = (linked ?? browserStorage.get("language") ?? navigator.language).toLowerCase().startsWith("zh");

/** English keeps the visitor's own way of writing dates and numbers. */
export const locale = chinese ? "zh-CN" : (/^en-[A-Z]{2}\b/.exec(navigator.language)?.[0] ?? "en");

document.documentElement.lang = chinese ? "zh-Hans" : "en";

export function switchLanguage() {
  const other = chinese ? "en" : "zh";
  browserStorage.set("language", other);
  const url = new URL(location.href);
  url.searchParams.set("lang", other);
  location.replace(url);
}

/**
 * Looks up a word of the API. Its sets may grow, so unknown words pass through.
 * @param {Record<string, string>} words
 * @param {string} word
 */
export function wordFor(words, word, fallback = word) {
  return (Object.hasOwn(words, word) && words[word]) || fallback;
}
