// The front page, and the page of one sale.
import { formatNearTime, splitDuration, twoDigits } from "../shared/format.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, empty, linkButton, loading } from "../shared/widgets.js";
import { catalog, catalogPoller, find, stateOf } from "./catalog.js";
import { msUntil } from "./clock.js";
import { itemCard } from "./item-card.js";
import { photo } from "./picture.js";
import { t } from "./text.js";

/** @import { ShopActivity } from "../shared/types.js" */

const itemsOnFrontPage = 8;

/** @param {string} [saleId] */
export function salesView(saleId) {
  return [h("h1", { class: "unseen" }, t.sales), salesOrExcuse(saleId)];
}

/** @param {string} [saleId] */
function salesOrExcuse(saleId) {
  if (!catalog.sales) return catalogPoller.problem ? empty("alert", t.unreachable, t.retrying) : loading();
  if (saleId) {
    const { sale } = find(saleId);
    return sale
      ? saleSection(sale, Infinity)
      : empty("tag", t.noSuchSale, t.noSuchSaleHint, linkButton("primary", t.browse, "#/"));
  }
  if (catalog.sales.length === 0) return empty("bag", t.noSales, t.noSalesHint);
  return catalog.sales.map((sale) => saleSection(sale, itemsOnFrontPage));
}

/**
 * @param {ShopActivity} sale
 * @param {number} mostItems
 */
function saleSection(sale, mostItems) {
  const state = stateOf(sale);
  const href = `#/sales/${sale.id}`;
  return h(
    "section",
    { key: sale.id, class: "sale", "data-sale": sale.id },
    div(
      `banner ${state}`,
      photo(sale.image_url),
      div(
        "banner-text",
        badge(state),
        h("h2", null, h("a", { href }, sale.title)),
        sale.description && p("description", sale.description),
        p("terms", termsOf(sale)),
      ),
      state !== "ended" && countdown(sale),
    ),
    div(
      "items",
      sale.items.slice(0, mostItems).map((item) => itemCard(sale, item)),
    ),
    sale.items.length > mostItems && linkButton("", t.allItems(sale.items.length), href),
  );
}

/** @param {ShopActivity} sale */
function termsOf(sale) {
  const terms = [sale.limit_scope === "activity" ? t.oneOrderPerSale : t.oneOrderPerItem];
  if (sale.items.some((item) => item.price > 0)) terms.push(t.payWithin(sale.pay_within_seconds));
  return terms.map((term) => span("", term));
}

/** @param {ShopActivity} sale */
function countdown(sale) {
  const waiting = sale.state === "upcoming" || (sale.state === "paused" && msUntil(sale.starts_at) > 0);
  const moment = waiting ? sale.starts_at : sale.ends_at;
  const left = splitDuration(msUntil(moment));
  const units = /** @type {const} */ (["days", "hours", "minutes", "seconds"]).slice(left.days ? 0 : 1);
  return h(
    "div",
    { class: "countdown", role: "timer" },
    span("countdown-label", waiting ? t.startsIn : t.endsIn),
    div(
      "dials",
      units.map((unit) => span("dial", h("b", null, twoDigits(left[unit])), t.units[unit])),
    ),
    h("time", { dateTime: moment }, formatNearTime(moment)),
  );
}
