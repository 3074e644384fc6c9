import { formatCount } from "../shared/format.js";
import { locale } from "../shared/language.js";
import { div, h, span } from "../shared/view.js";
import { Component } from "../vendor/preact/preact.module.js";
import uPlot from "../vendor/uplot/uPlot.esm.js";

/** @import { Sample } from "./history.js" */

/** @typedef {{title: string, lines: {label: string, color: string}[], samples: Sample[]}} Props */

const height = 160;
const leastSeconds = 60;
const clockTime = new Intl.DateTimeFormat(locale, { timeStyle: "medium", hourCycle: "h23" });
const dayAndTime = new Intl.DateTimeFormat(locale, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "numeric",
  hourCycle: "h23",
});
const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumSignificantDigits: 3 });

/** @type {uPlot.Axis} */
const axis = {
  stroke: "#665f57",
  font: "12px system-ui, sans-serif",
  ticks: { show: false },
  grid: { stroke: "#f1ece4", width: 1 },
};

/**
 * uPlot would give a lone sample a whole day.
 * @param {ArrayLike<number>} seconds
 * @returns {uPlot.Range.MinMax}
 */
function timeRange(seconds) {
  const last = seconds[seconds.length - 1] ?? Date.now() / 1000;
  return [Math.min(seconds[0] ?? last, last - leastSeconds), last];
}

/**
 * The date takes the place of the seconds, unless they are needed or the chart is of the last hour.
 * @param {number[]} seconds
 */
function timeLabels(seconds) {
  const [first = 0, next = first] = seconds;
  const format = next - first >= 60 && Date.now() / 1000 - first > 3600 ? dayAndTime : clockTime;
  return seconds.map((second) => format.format(second * 1000));
}

/**
 * A chart over time. Its legend gives the latest values as text, or those under the pointer.
 * @extends {Component<Props>}
 */
class Chart extends Component {
  /** @type {{current: HTMLDivElement | null}} */
  canvas = { current: null };
  /** @type {uPlot | undefined} */
  plot;
  /** @type {Sample[] | undefined} */
  drawn;
  resizer = new ResizeObserver(([entry]) =>
    requestAnimationFrame(() => this.plot?.setSize({ width: entry?.contentRect.width ?? 0, height })),
  );

  componentDidMount() {
    const element = this.canvas.current;
    if (!element) return;
    /** @type {uPlot.Options} */
    const options = {
      width: element.clientWidth,
      height,
      padding: [8, 28, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      hooks: { setCursor: [() => this.forceUpdate()] },
      scales: {
        x: { range: (plot) => timeRange(plot.data[0]) },
        y: { range: (_, __, most) => [0, Math.max(most * 1.1, 4)] },
      },
      axes: [
        {
          ...axis,
          space: 90,
          size: 28,
          values: (_, seconds) => timeLabels(seconds),
        },
        { ...axis, size: 46, values: (_, values) => values.map((value) => compact.format(value)) },
      ],
      series: [
        {},
        ...this.props.lines.map(({ color }) => ({
          stroke: color,
          fill: `${color}14`,
          width: 2,
          points: { show: false },
        })),
      ],
    };
    this.plot = new uPlot(options, [[], ...this.props.lines.map(() => [])], element);
    this.resizer.observe(element);
    this.componentDidUpdate();
  }

  componentDidUpdate() {
    const { samples } = this.props;
    if (samples === this.drawn) return;
    this.drawn = samples;
    const columns = this.props.lines.map((_, n) => samples.map(({ values }) => values[n] ?? null));
    // A line that stays at 0 would only paint over the first.
    const lines = columns.map((column, n) => (n === 0 || column.some(Boolean) ? column : column.map(() => null)));
    this.plot?.setData([samples.map(({ second }) => second), ...lines]);
  }

  componentWillUnmount() {
    this.resizer.disconnect();
    this.plot?.destroy();
    this.plot = undefined;
  }

  render() {
    const { title, lines, samples } = this.props;
    const values = samples.at(this.plot?.cursor.idx ?? -1)?.values ?? [];
    const legend = lines.map(({ label, color }, n) => {
      const value = values[n];
      return span(
        "key",
        h("i", { style: { background: color } }),
        label,
        " ",
        h("b", null, value == null ? "–" : formatCount(value)),
      );
    });
    return h(
      "section",
      { class: "card chart" },
      h("h2", null, title),
      h("div", { ref: this.canvas, "aria-hidden": "true" }),
      div("legend", legend),
    );
  }
}

/** @param {Props} props */
export const chart = (props) => h(Chart, props);

export const colors = {
  green: "#1a8a53",
  red: "#d13415",
  blue: "#2f66d0",
  amber: "#d98a00",
  violet: "#8552d6",
  grey: "#8f877d",
};

/** @param {[label: string, color: string][]} pairs */
export const lines = (...pairs) => pairs.map(([label, color]) => ({ label, color }));
