import { div, h } from "../shared/view.js";
import { Component } from "../vendor/preact/preact.module.js";
import { t } from "./text.js";

/** @typedef {{look: string, text: string}} Props */
/** @typedef {{cut?: boolean, open?: boolean}} Fold */

/**
 * A shop's own text, folded so that it does not push the buttons off the screen.
 * Only the layout can tell whether the fold hides anything.
 * @extends {Component<Props, Fold>}
 */
class Description extends Component {
  /** @type {{current: HTMLParagraphElement | null}} */
  paragraph = { current: null };

  measure = () => {
    const box = this.paragraph.current;
    if (box && !this.state.open) this.setState({ cut: box.scrollHeight > box.clientHeight + 1 });
  };

  componentDidMount() {
    this.measure();
    addEventListener("resize", this.measure);
  }

  componentWillUnmount() {
    removeEventListener("resize", this.measure);
  }

  render() {
    const { look, text } = this.props;
    const { cut, open = false } = this.state;
    const onClick = () => this.setState({ open: !open }, this.measure);
    return div(
      `description ${look}`,
      h("p", { ref: this.paragraph, class: open ? undefined : "folded" }, text),
      cut && h("button", { type: "button", "aria-expanded": open, onClick }, open ? t.readLess : t.readMore),
    );
  }
}

/**
 * @param {string} look
 * @param {string | undefined} text
 */
export const description = (look, text) => (text ? h(Description, { key: text, look, text }) : null);
