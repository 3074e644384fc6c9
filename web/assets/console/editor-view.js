import { common } from "../shared/text.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button, empty, field, form, linkButton, loading, notice, submitButton } from "../shared/widgets.js";
import { itemDraftOf } from "./draft.js";
import { editor, save } from "./editor.js";
import { isBusy } from "./feedback.js";
import { heading, idInput, localZone, options, timeInput, warningList } from "./parts.js";
import { explain, t } from "./text.js";

/** @import { Draft, ItemDraft } from "./draft.js" */

const itemIdentifier = { ...idInput, pattern: "[A-Za-z0-9_\\-][A-Za-z0-9_.\\-]{0,63}" };
const amount = { inputMode: "decimal" };
const count = { type: "number", required: true, min: 0 };
const link = { type: "url", pattern: "[Hh][Tt][Tt][Pp][Ss]?://.+", placeholder: "https://" };

export function editorView() {
  const { draft, problem } = editor;
  if (!draft)
    return [
      heading(t.editSale, ""),
      problem ? empty("alert", t.loadFailed, explain(problem), linkButton("", common.back, "#/sales")) : loading(),
    ];
  const addItem = () => {
    draft.items.push(itemDraftOf());
    redraw();
  };
  return [
    heading(draft.stored ? t.editSale : t.newSale, t.timesAreIn(localZone)),
    form(
      "stack editor",
      () => save(draft),
      saleFields(draft),
      h("h2", null, t.items),
      draft.items.map((item, n) => itemFields(draft, item, n)),
      warningList(editor.warnings),
      div(
        "spread",
        button("", t.addItem, addItem),
        div("actions", linkButton("quiet", common.back, "#/sales"), submitButton(t.save, isBusy("save"))),
      ),
    ),
  ];
}

/**
 * Returns a maker of fields that edit these texts.
 * @template {keyof typeof t.fields} Name
 * @param {Record<Name, string>} texts
 * @param {string} path
 */
function fieldsOf(texts, path) {
  /**
   * @param {Name} name
   * @param {Record<string, string | number | boolean>} attributes
   * @param {"textarea" | Record<string, string>} [kind] the choices of a select
   */
  return (name, attributes = {}, kind = undefined) => {
    /** @param {Event} event */
    const onInput = (event) => {
      texts[name] = /** @type {HTMLInputElement} */ (event.currentTarget).value;
      redraw();
    };
    const props = { ...attributes, name: path + name, onInput, "aria-invalid": editor.wrongField === path + name };
    const control =
      typeof kind === "object"
        ? h("select", { ...props, value: texts[name] }, options(kind))
        : h(kind ?? "input", { ...props, defaultValue: texts[name] }); // Setting `value` would wipe a half-typed date.
    return field(t.fields[name], control, /** @type {Partial<Record<Name, string>>} */ (t.fieldHints)[name]);
  };
}

/** @param {Draft} draft */
function saleFields({ texts, stored }) {
  const input = fieldsOf(texts, "");
  return [
    div(
      "card stack",
      h("h2", null, t.basics),
      div(
        "fields",
        input("title", { required: true }),
        input("id", { ...idInput, readOnly: Boolean(stored) }),
        input("currency", { required: true, pattern: "[A-Za-z]{3}", maxLength: 3 }),
      ),
      div("fields", input("description", { rows: 1 }, "textarea"), input("image_url", link)),
      div(
        "fields",
        input("starts_at", { ...timeInput, required: true }),
        input("ends_at", { ...timeInput, required: true }),
        input("visible_from", timeInput),
      ),
      div("fields", input("enabled", {}, t.switches)),
    ),
    div(
      "card stack",
      h("h2", null, t.rules),
      div(
        "fields",
        input("limit_scope", {}, t.scopes),
        input("pay_within_seconds", { ...count, min: 1 }),
        input("grace_seconds", count),
      ),
      div(
        "fields",
        input("challenge", { "aria-describedby": "captcha-warning" }, t.challenges),
        h("div", { id: "captcha-warning", class: "double" }, notice("warning", t.captchaWarning)),
      ),
    ),
  ];
}

/**
 * @param {Draft} draft
 * @param {ItemDraft} item
 * @param {number} n
 */
function itemFields(draft, item, n) {
  const input = fieldsOf(item.texts, `items[${n}].`);
  const fold = () => {
    item.unfolded = !item.unfolded;
    redraw();
  };
  const remove = () => {
    draft.items.splice(n, 1);
    redraw();
  };
  return h(
    "div",
    { key: item.key, class: "card stack", role: "group", "aria-label": t.itemNumber(n + 1) },
    div(
      "spread",
      p("", h("b", null, item.texts.title || t.itemNumber(n + 1)), " ", span("hint", item.texts.id)),
      div(
        "actions",
        draft.items.length > 1 && button("quiet small", t.remove, remove),
        button("small", item.unfolded ? t.fold : t.edit, fold, { "aria-expanded": item.unfolded }),
      ),
    ),
    item.unfolded && [
      div(
        "fields",
        input("title"),
        input("id", { ...itemIdentifier, readOnly: Boolean(item.stored) }),
        input("price", { ...amount, required: true }),
      ),
      div("fields", input("stock", count), input("max_quantity", { ...count, min: 1 }), input("overbook", count)),
      div("fields", input("description", { rows: 1 }, "textarea"), input("image_url", link)),
      div(
        "fields",
        input("coupon.value", amount),
        input("coupon.expires_at", timeInput),
        input("enabled", {}, t.switches),
      ),
    ],
  );
}
