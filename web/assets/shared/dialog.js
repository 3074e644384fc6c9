import { Component } from "../vendor/preact/preact.module.js";
import { icon } from "./icons.js";
import { common } from "./text.js";
import { div, h, p, redraw } from "./view.js";
import { button, form, notice, submitButton } from "./widgets.js";

/** @import { View } from "./view.js" */

/** @typedef {{title: string, dismiss: () => void, children?: View}} ModalProps */

/**
 * A modal dialog, open for as long as it is rendered.
 * @extends {Component<ModalProps>}
 */
class Modal extends Component {
  /** @type {{current: HTMLDialogElement | null}} */
  element = { current: null };
  shown = false;

  close = () => {
    if (this.shown) this.props.dismiss();
    redraw();
  };

  componentDidMount() {
    this.shown = true;
    addEventListener("popstate", this.close); // A dialog belongs to the page that it was opened on.
    this.element.current?.showModal();
  }

  componentWillUnmount() {
    this.shown = false;
    removeEventListener("popstate", this.close);
    this.element.current?.close(); // Gives the focus back.
  }

  render() {
    const { title, children } = this.props;
    return h(
      "dialog",
      { ref: this.element, "aria-label": title, onClose: this.close },
      div(
        "dialog-head",
        h("h2", null, title),
        button("quiet square", icon("close"), this.close, { "aria-label": common.close }),
      ),
      div("stack", children),
    );
  }
}

/**
 * @param {string} key tells this dialog from the one that it replaces
 * @param {string} title
 * @param {() => void} dismiss
 * @param {View[]} content
 */
export const dialog = (key, title, dismiss, ...content) => h(Modal, { key, title, dismiss }, ...content);

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} explanation
 * @property {string} yes the label of the button that goes ahead
 * @property {View} [fields]
 * @property {(value: (name: string) => string) => void} proceed
 * @property {{busy: boolean, complaint: string}} [attempt] keeps the question open until it is withdrawn
 */

/** @type {Question | null} */
let asked = null;

/**
 * Asks before something that cannot be undone.
 * @param {Question} question
 */
export function ask(question) {
  asked = question;
  redraw();
}

/** @param {Question} question */
export const isAsked = (question) => asked === question;

/** @param {Question} question */
export function withdraw(question) {
  if (isAsked(question)) asked = null;
  redraw();
}

/** For when whoever was asked has gone. */
export function withdrawAny() {
  if (asked) withdraw(asked);
}

export function questionDialog() {
  const question = asked;
  if (!question) return null;
  const { title, explanation, yes, fields, proceed, attempt } = question;
  const dismiss = () => withdraw(question);
  /** @type {Question["proceed"]} */
  const submit = (value) => {
    if (!attempt) dismiss();
    proceed(value);
  };
  return dialog(
    "question",
    title,
    dismiss,
    form(
      "stack",
      submit,
      p("", explanation),
      fields,
      div("actions end", button("", common.back, dismiss), submitButton(yes, attempt?.busy)),
      notice("error", attempt?.complaint),
    ),
  );
}
