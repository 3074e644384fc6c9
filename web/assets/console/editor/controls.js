// The parts that the form is made of: fields, sections that fold, and lists of rows.
import { div, h, p, span } from "../../shared/view.js";
import { button } from "../../shared/widgets.js";
import { Component } from "../../vendor/preact/preact.module.js";
import { options } from "../parts.js";
import { t } from "../text.js";
import { keptRows, partOf } from "./draft.js";
import { edit, editor } from "./editor.js";
import { rowShapes } from "./shape.js";

/** @import { View } from "../../shared/view.js" */
/** @import { Part } from "./draft.js" */
/** @import { FieldName, ListName, Shape } from "./shape.js" */

/** Stands for a time that is only partly typed, which its input reports as empty. */
const incomplete = "?";

/** @typedef {{title: string, inUse: boolean, children?: View}} SectionProps */

/**
 * Starts open if it is in use, and from then on is the admin's to fold.
 * @extends {Component<SectionProps>}
 */
class Section extends Component {
  open = this.props.inUse;

  render() {
    const { title, children } = this.props;
    return h("details", { class: "section", open: this.open }, h("summary", null, title), div("stack", children));
  }
}

/** The controls of one part of the draft. */
export class Controls {
  /**
   * @param {Shape} shape
   * @param {Part} part
   * @param {string} path of the part, such as "items[0]."
   */
  constructor(shape, part, path) {
    this.shape = shape;
    this.part = part;
    this.path = path;
  }

  /** @param {FieldName} name */
  #fieldOf(name) {
    return this.shape.fields.find((field) => field.name === name && (field.when?.(this.part.texts) ?? true));
  }

  /**
   * @param {FieldName} name
   * @param {Record<string, string>} [choices] in place of its kind's
   */
  field(name, choices) {
    const { texts, stored } = this.part;
    const field = this.#fieldOf(name);
    if (!field) return null;
    const { kind, required } = field;
    const fault = editor.fault?.path === this.path + name ? editor.fault.cause : "";
    /** @param {Event} event */
    const take = (event) => {
      const input = /** @type {HTMLInputElement} */ (event.currentTarget);
      const text = input.validity.badInput ? incomplete : input.value;
      if (text === texts[name] || (event.type === "blur" && input.type !== "datetime-local")) return;
      if (fault) editor.fault = undefined;
      edit(() => Object.assign(texts, { [name]: text }));
    };
    const props = {
      ...kind.input,
      name: this.path + name,
      value: texts[name] === incomplete && kind.input.type ? undefined : texts[name],
      readOnly: name === "id" && Boolean(stored),
      "aria-required": required,
      "aria-invalid": Boolean(fault),
      onInput: take,
      onBlur: take, // Typing part of a time is no input event.
    };
    const offered = choices ?? kind.choices;
    const hint = fault || /** @type {Partial<Record<FieldName, string>>} */ (t.fieldHints)[name];
    return h(
      "label",
      { key: name, class: "field" },
      span("field-label", t.fields[name]),
      offered ? h("select", props, options(offered)) : h(kind.input.rows ? "textarea" : "input", props),
      hint && span(fault ? "hint fault" : "hint", hint),
    );
  }

  /** @param {FieldName[]} names */
  fields(...names) {
    return div(
      "fields",
      names.map((name) => this.field(name)),
    );
  }

  /**
   * What a simple sale can leave alone.
   * @param {string} title
   * @param {FieldName[]} names
   * @param {View[]} more
   */
  section(title, names, ...more) {
    const inUse = names.some((name) => {
      const field = this.#fieldOf(name);
      return field && this.part.texts[name] !== (field.initial ?? "");
    });
    return h(Section, { key: this.part.key + title, title, inUse }, this.fields(...names), ...more);
  }

  /**
   * A section for a list of short rows.
   * @param {"pools" | "releases"} name
   */
  listSection(name) {
    const rows = this.rows(name, (row, remove) =>
      div(
        "control-row short-row",
        row.shape.fields.map((field) => row.field(field.name)),
        remove,
      ),
    );
    const content = [p("hint", t.listHints[name]), rows, div("actions", this.addButton(name))];
    return h(Section, { key: this.part.key + name, title: t.lists[name], inUse: rows.length > 0 }, ...content);
  }

  /**
   * @param {ListName} name
   * @param {(row: Controls, removeButton: View) => View} view
   * @param {(row: Part) => boolean} shown
   */
  rows(name, view, shown = () => true) {
    const indexes = new Map(keptRows(this.part, name).map((row, n) => [row, n]));
    return (this.part.lists[name] ?? []).filter(shown).map((row) => {
      const n = indexes.get(row) ?? 0;
      const toggle = () => edit(() => Object.assign(row, { removed: !row.removed }));
      const label = `${t.rows[name]} ${row.removed ? ((row.texts.title || row.texts.id) ?? "") : n + 1}`;
      return h(
        "div",
        { key: row.key, role: "group", "aria-label": label },
        row.removed
          ? div("spread removed", p("muted", t.removed(label)), button("small", t.putBack, toggle))
          : view(
              new Controls(rowShapes[name], row, `${this.path}${name}[${n}].`),
              button("quiet small", t.remove, toggle),
            ),
      );
    });
  }

  /** @param {ListName} name */
  addButton(name) {
    const add = () => this.part.lists[name]?.push({ ...partOf(rowShapes[name]), unfolded: true });
    return button("small", t.addRow[name], () => edit(add));
  }
}
