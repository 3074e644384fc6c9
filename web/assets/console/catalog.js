// All sales, as every page lists and names them.
import { keepPlaces } from "../shared/places.js";
import { h, redraw } from "../shared/view.js";
import { list } from "./admin.js";
import { rehearsalBadge } from "./parts.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { AdminActivity, AdminItem } from "./types.js" */

const itemsAtFirst = 8;

/** @type {Resource<AdminActivity[]>} */
export const sales = new Resource(() => "/activities", { everyMS: 3000, read: readSales });

/** @type {AdminActivity[]} as they stand, with those that were deleted since */
export let placedSales = [];

/** @type {Map<string, AdminItem[]>} likewise, by sale */
const itemPlaces = new Map();

/** Set until a page has had a read of its own, which brings what the admin has just saved. */
let arriving = false;

// Sales are sorted anew only on the way to another page, so that none moves under the pointer.
addEventListener("hashchange", () => {
  placedSales = [];
  arriving = true;
  if (sales.value) arrange(sales.value);
});

/** @param {string} path */
async function readSales(path) {
  const first = arriving;
  const all = await list(path);
  if (first) {
    arriving = false;
    itemPlaces.clear();
  }
  return arrange(all);
}

/** @param {AdminActivity} sale */
const stageOf = ({ state }) => (state === "ended" ? 2 : state === "upcoming" ? 1 : 0);

/**
 * Sorts running sales first and ended ones last. Those that have a place keep it.
 * @param {AdminActivity[]} all
 */
function arrange(all) {
  all.sort((a, b) => stageOf(a) - stageOf(b) || Date.parse(b.starts_at) - Date.parse(a.starts_at));
  placedSales = keepPlaces(placedSales, all);
  return placedSales.filter((sale) => !sale.unlisted);
}

/**
 * A sale's first items. Others, and those added since, would push the next sale down, so they wait for showAllItems.
 * @param {AdminActivity} sale
 */
export function placedItems(sale) {
  const items = keepPlaces(itemPlaces.get(sale.id) ?? sale.items.slice(0, itemsAtFirst), sale.items, false);
  itemPlaces.set(sale.id, items);
  return items;
}

/** @param {AdminActivity} sale */
export function showAllItems(sale) {
  itemPlaces.set(sale.id, keepPlaces(placedItems(sale), sale.items));
  redraw();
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
