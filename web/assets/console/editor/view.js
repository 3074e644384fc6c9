import { common } from "../../shared/text.js";
import { div, h, p, redraw, span } from "../../shared/view.js";
import { button, empty, field, form, linkButton, loading, notice } from "../../shared/widgets.js";
import { changeTable } from "../changes.js";
import { isBusy } from "../feedback.js";
import { explain, inWords } from "../messages.js";
import { heading, localZone, rehearsalBadge } from "../parts.js";
import { t } from "../text.js";
import { Controls } from "./controls.js";
import { keptRows } from "./draft.js";
import { discardEdits, editor, isUnsaved, openEditor, save } from "./editor.js";
import { couponFields, saleShape } from "./shape.js";

/** @import { View } from "../../shared/view.js" */
/** @import { Part } from "./draft.js" */

const itemsWithoutSearch = 8;

export function editorView() {
  const { sale, problem, warnings, theirChanges } = editor;
  if (!sale)
    return [
      heading(t.editSale, ""),
      problem ? empty("alert", t.loadFailed, explain(problem), wayOut(problem)) : loading(),
    ];
  const controls = new Controls(saleShape, sale, "");
  return [
    heading(
      sale.stored ? t.editSale : t.newSale,
      t.timesAreIn(localZone),
      rehearsalBadge({ rehearsal: sale.texts.rehearsal === "true" }),
    ),
    form(
      "stack editor",
      () => save(sale),
      warnings?.map(({ detail }) => notice("warning", inWords(detail))),
      theirChanges &&
        div(
          "card stack conflict",
          notice("warning", t.editedMeanwhile),
          changeTable(theirChanges, sale.base.currency ?? ""),
        ),
      saleCard(controls),
      itemCards(controls),
      div(
        "spread save-bar",
        div("actions", isUnsaved() && button("quiet small", t.discardEdits, discardEdits)),
        div(
          "actions",
          linkButton("quiet small", common.back, "#/sales"),
          h("button", { class: "button primary", formNoValidate: true, disabled: isBusy("save") }, t.save),
        ),
      ),
    ),
  ];
}

/** @param {import("../../shared/http.js").Problem} problem why the sale is not shown */
const wayOut = ({ refused }) =>
  refused ? linkButton("", common.back, "#/sales") : button("", t.tryAgain, () => openEditor(editor.saleId));

/** @param {Controls} sale */
function saleCard(sale) {
  const { sections } = t;
  return div(
    "card stack",
    sale.fields("title", "id", "currency", "starts_at", "ends_at"),
    div(
      "",
      sale.section(sections.looks, ["description", "image_url", "visible_from", "enabled"]),
      sale.section(
        sections.rules,
        ["limit_scope", "max_per_shopper", "challenge", "pay_within_seconds", "grace_seconds"],
        notice("warning", sale.part.texts.challenge === "captcha" && t.captchaWarning),
      ),
      audienceSection(sale),
      sale.section(sections.earlyAccess, [
        "early_access.audience.claim",
        "early_access.audience.any_of",
        "early_access.audience.label",
        "early_access.starts_at",
      ]),
      sale.section(sections.line, ["draw.opens_at", "waitlist", "offer_seconds"]),
      sale.listSection("pools"),
      !sale.part.stored && sale.section(t.fields.rehearsal, ["rehearsal"]),
    ),
  );
}

/** @param {Controls} owner the sale or an item */
const audienceSection = (owner) =>
  owner.section(t.sections.audience, ["audience.claim", "audience.any_of", "audience.label"]);

/** @param {Controls} sale */
function itemCards(sale) {
  const search = editor.search ?? "";
  /** @param {Event} event */
  const onInput = (event) => {
    editor.search = /** @type {HTMLInputElement} */ (event.currentTarget).value;
    redraw();
  };
  /** @param {Event} event */
  const onKeyDown = (event) => /** @type {KeyboardEvent} */ (event).key === "Enter" && event.preventDefault();
  /** @param {Part} item what is typed does not count, or an item would vanish as it is renamed */
  const found = ({ stored, base }) =>
    !stored || `${base.title} ${base.id} ${base.sku}`.toLowerCase().includes(search.trim().toLowerCase());
  const pools = keptRows(sale.part, "pools").map((pool) => pool.texts.id?.trim() ?? "");
  return [
    h("h2", null, t.lists.items),
    (sale.part.lists.items?.length ?? 0) > itemsWithoutSearch &&
      field(t.findItem, h("input", { name: "search", type: "search", value: search, onInput, onKeyDown })),
    sale.rows("items", (item, remove) => itemCard(item, remove, pools), found),
    div("actions", sale.addButton("items")),
  ];
}

/**
 * @param {Controls} item
 * @param {View} removeButton
 * @param {string[]} pools
 */
function itemCard(item, removeButton, pools) {
  const { texts, unfolded = false } = item.part;
  const fold = () => {
    item.part.unfolded = !unfolded;
    redraw();
  };
  const poolIds = [...pools, texts.pool ?? ""].filter(Boolean);
  const { sections } = t;
  return div(
    `card stack ${unfolded ? "" : "folded"}`,
    div(
      "spread item-head",
      p(
        "",
        h("b", null, texts.title || texts.id || t.newItem),
        " ",
        span("hint", texts.title && texts.title !== texts.id && texts.id),
      ),
      div("actions", removeButton, button("small", unfolded ? t.fold : t.edit, fold, { "aria-expanded": unfolded })),
    ),
    unfolded && [
      div(
        "fields",
        /** @type {const} */ (["title", "id", "price", "stock"]).map((name) => item.field(name)),
        poolIds.length > 0 && item.field("pool", { "": t.none, ...Object.fromEntries(poolIds.map((id) => [id, id])) }),
      ),
      div(
        "",
        item.section(
          sections.coupon,
          couponFields.map(({ name }) => name),
        ),
        item.section(sections.itemLooks, ["description", "image_url", "sku", "enabled"]),
        item.section(sections.itemRules, ["max_quantity", "max_per_shopper", "overbook"]),
        audienceSection(item),
        item.listSection("releases"),
      ),
    ],
  );
}
