// The controls that narrow a list and turn its pages. They keep their state in the address.
import { div, h, span } from "../shared/view.js";
import { button, field, submitButton } from "../shared/widgets.js";
import { param, setParams } from "./address.js";
import { saleOptions } from "./catalog.js";
import { options } from "./parts.js";
import { refreshResources } from "./resource.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */

export const pageSize = 50;

/** The cursor of each page after the first, up to the one shown. */
const cursors = () => param("pages").split(".").filter(Boolean);

/** What a list's request needs for the page that is shown. */
export const paging = () => ({ cursor: cursors().at(-1) ?? "", limit: String(pageSize) });

/** @param {Record<string, string>} changes */
export function applyFilters(changes) {
  setParams({ pages: "", ...changes });
  refreshResources();
}

/**
 * A later page that has lost its rows would look like an empty list.
 * @template {{data: object[]}} Page
 * @param {Page} page
 */
export function turnBackIfEmpty({ data }) {
  if (data.length === 0 && cursors().length > 0) applyFilters({ pages: cursors().slice(0, -1).join(".") });
}

/** @param {string | null} next the cursor of the page after the one shown */
export function pager(next) {
  const trail = cursors();
  /** @param {string[]} to */
  const turnTo = (to) => applyFilters({ pages: to.join(".") });
  return (
    (next || trail.length > 0) &&
    div(
      "actions end",
      button("small", t.previous, () => turnTo(trail.slice(0, -1)), { disabled: trail.length === 0 }),
      span("hint", t.pageNumber(trail.length + 1)),
      button("small", t.next, () => turnTo([...trail, next ?? ""]), { disabled: !next }),
    )
  );
}

/** @param {View[]} filters */
export function filterForm(...filters) {
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const entries = [...new FormData(/** @type {HTMLFormElement} */ (event.currentTarget))];
    applyFilters(Object.fromEntries(entries.map(([name, value]) => [name, String(value).trim()])));
  };
  return h("form", { class: "card filters", onSubmit }, ...filters);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} choices
 * @param {View} [more] options
 */
export function choiceFilter(label, name, choices, more) {
  /** @param {Event} event */
  const onChange = (event) => /** @type {HTMLSelectElement} */ (event.currentTarget).form?.requestSubmit();
  return field(label, h("select", { name, value: param(name), onChange }, options(choices), more));
}

export const saleFilter = () => choiceFilter(t.sale, "activity", { "": t.all }, saleOptions(param("activity")));

/** Narrows a list to some days. They wait for the form's button, since a half-typed year is a date too. */
export function dayFilters() {
  /** @type {(label: string, name: string) => View} */
  const dayFilter = (label, name) => {
    const day = param(name);
    return field(
      label,
      h("input", { key: day, name, type: "date", defaultValue: day, min: "1970-01-02", max: "9999-12-30" }),
    );
  };
  return [dayFilter(t.firstDay, "from"), dayFilter(t.lastDay, "to")];
}

/** When the first of those days starts and the last one ends, in the browser's zone; "" for no bound. */
export function chosenDays() {
  /** @type {(name: string, clock: string) => string} */
  const moment = (name, clock) =>
    new Date(/^\d{4}-\d\d-\d\d$/.test(param(name)) ? `${param(name)}T${clock}` : "").toJSON() ?? "";
  return { from: moment("from", "00:00"), before: moment("to", "24:00") };
}

/**
 * @param {string} label
 * @param {string} name
 */
export function searchFilter(label, name) {
  const text = param(name);
  const input = h("input", { key: text, name, type: "search", defaultValue: text, autocapitalize: "none" });
  return div("control-row search", field(label, input), submitButton(t.search));
}
