import { icon } from "../shared/icons.js";
import { div, h, redraw, span } from "../shared/view.js";
import { couponFace } from "./coupon-terms.js";
import { fitted } from "./fitted.js";
import { t } from "./text.js";

/** @import { Item } from "../shared/types.js" */

const tints = 6;
const motifs = /** @type {const} */ (["bag", "gift", "box", "tag"]);

/** @type {Set<string>} */
const broken = new Set();

/**
 * A picture from the web, or null if there is none that loads.
 * @param {string | undefined} url
 */
export function photo(url) {
  if (!url || !/^https?:\/\//i.test(url) || broken.has(url)) return null;
  const onError = () => {
    broken.add(url);
    redraw();
  };
  return h("img", { class: "photo", src: url, alt: "", loading: "lazy", onError });
}

/**
 * An item's photo, or a drawing that stays the same for the same id.
 * @param {Pick<Item, "id" | "image_url" | "coupon">} item
 * @param {string} currency
 */
export function picture(item, currency) {
  const seed = [...item.id].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 7);
  const value = item.coupon && couponFace(item.coupon, currency);
  const drawing = value
    ? div("ticket", fitted("ticket-value", value), span("ticket-word", t.coupon))
    : span("motif", icon(motifs[Math.floor(seed / tints) % motifs.length] ?? "bag"));
  return h("div", { class: `picture tint-${seed % tints}`, "aria-hidden": "true" }, photo(item.image_url) ?? drawing);
}
