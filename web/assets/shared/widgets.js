// Small parts that both pages are made of.
import { icon } from "./icons.js";
import { chinese, switchLanguage, wordFor } from "./language.js";
import { common } from "./text.js";
import { div, h, p, span } from "./view.js";

/** @import { IconName } from "./icons.js" */
/** @import { View } from "./view.js" */
/** @import { JSX } from "../vendor/preact/preact.module.js" */

/**
 * @param {string} look classes besides "button"
 * @param {View} label
 * @param {() => void} onClick
 * @param {JSX.ButtonHTMLAttributes<HTMLButtonElement> & {"data-repeats"?: boolean}} more
 */
export function button(look, label, onClick, more = {}) {
  return h("button", { type: "button", class: `button ${look}`, onClick, ...more }, label);
}

/**
 * @param {string} look
 * @param {string} label
 * @param {string} href
 */
export const linkButton = (look, label, href) => h("a", { class: `button ${look}`, href }, label);

/**
 * @param {string} label
 * @param {boolean} busy
 */
export const submitButton = (label, busy = false) =>
  h("button", { type: "submit", class: "button primary", disabled: busy }, label);

/**
 * @param {string} className
 * @param {(value: (name: string) => string) => void} submit gets a reader of the form's fields
 * @param {View[]} children
 */
export function form(className, submit, ...children) {
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const data = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    submit((name) => String(data.get(name) ?? ""));
  };
  return h("form", { class: className, onSubmit }, ...children);
}

/**
 * @param {string} label
 * @param {View} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  return h("label", { class: "field" }, span("field-label", label), control, hint && span("hint", hint));
}

/**
 * @param {"error" | "warning" | "success" | "info"} tone
 * @param {View} content nothing is shown for an empty one
 */
export function notice(tone, content) {
  if (!content) return null;
  const role = tone === "error" ? "alert" : "status";
  return h(
    "div",
    { class: `notice ${tone}`, role },
    icon(tone === "success" ? "check" : tone === "info" ? "clock" : "alert"),
    div("", content),
  );
}

/**
 * @param {IconName} picture
 * @param {string} title
 * @param {string} explanation
 * @param {View} [action]
 */
export function empty(picture, title, explanation, action) {
  return div("empty", span("medallion", icon(picture)), h("h2", null, title), p("muted", explanation), action);
}

export const spinner = () => h("span", { class: "spinner", "aria-hidden": "true" });

export const loading = () => h("div", { class: "empty", role: "status" }, spinner(), p("muted", common.loading));

const tones = {
  open: "good",
  confirmed: "good",
  early_access: "good",
  entering: "good",
  drawing: "calm",
  between_releases: "calm",
  upcoming: "calm",
  queued: "calm",
  all_held: "wary",
  paused: "wary",
  unpaid: "wary",
  rejected: "bad",
};

/** @param {string} word an activity's or item's state, or an order's status */
export function badge(word) {
  return span(`badge ${wordFor(tones, word, "")}`, wordFor({ ...common.states, ...common.statuses }, word));
}

/**
 * @param {string} name
 * @param {View} [logo]
 */
export const brand = (name, logo) =>
  h("a", { class: "brand", href: "#/" }, logo ?? span("logo", icon("bolt")), span("", name));

export function languageButton() {
  return button("quiet", chinese ? "English" : "中文", switchLanguage, { lang: chinese ? "en" : "zh-Hans" });
}

/**
 * @param {{path: string, label: string, picture: IconName, count?: number | string}[]} links
 * @param {string} currentPath
 */
export function navigation(links, currentPath) {
  return h(
    "nav",
    { class: "navigation", "aria-label": common.navigation },
    links.map(({ path, label, picture, count }) =>
      h(
        "a",
        { href: `#/${path}`, "aria-current": path === currentPath ? "page" : undefined },
        icon(picture),
        label,
        !!count && span("count", count),
      ),
    ),
  );
}
