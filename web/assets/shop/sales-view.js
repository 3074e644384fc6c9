// The front page, and the page of one sale.
import { formatNearTime, formatSpan, splitDuration, twoDigits } from "../shared/format.js";
import { common } from "../shared/text.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, empty, linkButton } from "../shared/widgets.js";
import { catalog, nextRoundOf, stateOf } from "./catalog.js";
import { msUntil } from "./clock.js";
import { description } from "./description.js";
import { hasEarlyAccess } from "./eligibility.js";
import { hasLine } from "./entries.js";
import { itemCard } from "./item-card.js";
import { notKnown } from "./not-known.js";
import { photo } from "./picture.js";
import { needsIndex, placedItems, placedSales } from "./places.js";
import { rehearsalMark, rehearsalNotice } from "./rehearsal.js";
import { t } from "./text.js";

/** @import { ShopActivity } from "../shared/types.js" */

/** @param {string} [saleId] */
export function salesView(saleId) {
  return [h("h1", { class: "unseen" }, t.sales), salesOrExcuse(saleId)];
}

/** @param {string} [saleId] */
function salesOrExcuse(saleId) {
  if (!catalog.value) return notKnown(catalog.problem);
  const sales = saleId ? catalog.value : placedSales();
  if (sales.length > 0)
    return [needsIndex() && index(sales), sales.map((sale) => saleSection(sale, sale === sales.at(-1)))];
  return saleId
    ? empty("tag", t.noSuchSale, t.noSuchSaleHint, linkButton("primary", t.browse, "#/"))
    : empty("bag", t.noSales, t.noSalesHint);
}

/**
 * On a phone, the second sale starts screens below the first.
 * @param {ShopActivity[]} sales
 */
function index(sales) {
  const link = (/** @type {ShopActivity} */ sale) =>
    h("a", { key: sale.id, class: `button small ${stateOf(sale)}`, href: `#/sales/${sale.id}` }, span("", sale.title));
  return h("nav", { class: "sale-index", "aria-label": t.allSales }, sales.map(link));
}

/**
 * @param {ShopActivity} sale
 * @param {boolean} last
 */
function saleSection(sale, last) {
  const items = placedItems(sale, last);
  const hasMore = sale.item_count > items.filter((item) => !item.unlisted).length;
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
        div("actions", badge(state), rehearsalMark(sale)),
        h("h2", null, h("a", { href }, sale.title)),
        description("", sale.description),
        p("terms", ...termsOf(sale).map((term) => !!term && span("", term))),
      ),
      countdown(sale),
    ),
    rehearsalNotice(sale),
    sale.draw && drawNote(sale),
    div("items", ...items.map((item) => itemCard(sale, item))),
    // Above another sale it is always there, since its coming would move that one.
    (hasMore || !last) && linkButton("", hasMore ? t.allItems(sale.item_count) : t.viewSale, href),
  );
}

/** @param {ShopActivity} sale */
function termsOf(sale) {
  const { early_access: early, max_per_shopper: most } = sale;
  const oneOrder = sale.limit_scope === "activity" ? t.oneOrderPerSale : t.oneOrderPerItem;
  const paid = sale.items.some((item) => item.price > 0);
  return [
    sale.audience && t.onlyFor(sale.audience.label),
    early && t.earlyAccess(early.audience.label, formatNearTime(early.starts_at)),
    most ? t.perShopperInAll(most) : !sale.items.some((item) => item.max_per_shopper) && oneOrder,
    paid && (!sale.draw || !sale.offer_seconds) && t.payWithin(formatSpan(sale.pay_within_seconds)),
    paid && hasLine(sale) && sale.offer_seconds && t.offerWithin(formatSpan(sale.offer_seconds)),
  ];
}

/** @param {ShopActivity} sale */
function drawNote(sale) {
  return div(
    "draw-note calm",
    p("", h("b", null, t.byDraw), t.betweenSentences, t.byDrawHint(formatNearTime(sale.starts_at))),
    linkButton("small", common.checkDraw, `#/draws/${sale.id}`),
  );
}

/**
 * What the shopper waits for next, by what the last read said.
 * @param {ShopActivity} sale
 * @returns {[string, string | undefined]} its name and its time
 */
function nextMoment(sale) {
  const toCome = (/** @type {string} */ time) => Date.parse(time) > Date.parse(sale.server_time);
  const { draw, early_access: early } = sale;
  if (stateOf(sale) === "ended") return [t.over, undefined];
  if (draw && toCome(draw.opens_at)) return [t.entriesOpenIn, draw.opens_at];
  if (early && toCome(early.starts_at) && hasEarlyAccess(sale)) return [t.earlyAccessIn, early.starts_at];
  if (toCome(sale.starts_at)) return [draw ? t.drawIn : early ? t.opensToAllIn : t.startsIn, sale.starts_at];
  const round = nextRoundOf(sale);
  return round ? [t.nextRound, round] : [t.endsIn, sale.ends_at];
}

/**
 * It stays when the sale has ended, so that the sales below do not move.
 * @param {ShopActivity} sale
 */
function countdown(sale) {
  const [name, moment] = nextMoment(sale);
  const left = splitDuration(moment ? msUntil(moment) : 0);
  const units = /** @type {const} */ (["days", "hours", "minutes", "seconds"]).slice(left.days ? 0 : 1);
  return h(
    "div",
    { class: "countdown", role: "timer" },
    span("countdown-label", name),
    div(
      "dials",
      units.map((unit) => span("dial", h("b", null, twoDigits(left[unit])), t.units[unit])),
    ),
    h("time", { dateTime: moment }, moment ? formatNearTime(moment) : "\u00a0"),
  );
}
