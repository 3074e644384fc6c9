// All sales, as every page lists and names them.
import { h } from "../shared/view.js";
import { list } from "./admin.js";
import { rehearsalBadge } from "./parts.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { AdminActivity } from "./types.js" */

/** @type {Resource<AdminActivity[]>} */
export const sales = new Resource(() => "/activities", { everyMS: 3000, read: readSales });

/** @type {Map<string, AdminActivity>} in the order in which they stand, with those that were deleted since */
const places = new Map();

export const placedSales = () => [...places.values()];

// Sales are sorted anew only on the way to another page, so that none moves under the pointer.
addEventListener("hashchange", () => {
  places.clear();
  if (sales.value) arrange(sales.value);
});

/** @param {string} path */
async function readSales(path) {
  return arrange(await list(path));
}

/** @param {AdminActivity} sale */
const stageOf = ({ state }) => (state === "ended" ? 2 : state === "upcoming" ? 1 : 0);

/**
 * Sorts running sales first and ended ones last. Those that have a place keep it.
 * @param {AdminActivity[]} all
 */
function arrange(all) {
  all.sort((a, b) => stageOf(a) - stageOf(b) || Date.parse(b.starts_at) - Date.parse(a.starts_at));
  for (const sale of all) places.set(sale.id, sale);
  const listed = new Set(all);
  return placedSales().filter((sale) => listed.has(sale));
}

/** @param {string} id */
export const saleOf = (id) => sales.value?.find((sale) => sale.id === id);

/** @param {string} [id] stands for a sale that is not known */
export function saleName(id) {
  const sale = saleOf(id ?? "");
  return [sale?.title ?? id ?? "–", " ", rehearsalBadge(sale)];
}

/** @param {AdminActivity} sale */
function optionLabel({ id, title, rehearsal }) {
  return `${rehearsal ? `[${t.fields.rehearsal}] ` : ""}${title === id ? id : `${title} (${id})`}`;
}

/**
 * The choices of a picker. Titles may repeat, so each has its id.
 * @param {string} chosen is among them even if the sales are not known
 */
export function saleOptions(chosen) {
  const choices = (sales.value ?? []).map((sale) => [sale.id, optionLabel(sale)]);
  if (chosen && !saleOf(chosen)) choices.push([chosen, chosen]);
  return choices.map(([id, label]) => h("option", { key: id, value: id }, label));
}
