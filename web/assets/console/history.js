// The last minutes of the cluster and of the watched sale, sampled for the charts.
import { addTo, percentile, RateMeter } from "./rates.js";

/** @import { AdminActivity, Cluster } from "./types.js" */

const keptSeconds = 180;
const gapSeconds = 5;
const ownSeries = ["won", "sold_out", "already_claimed", "rate_limited"];
const failures = ["unavailable", "internal"];

/** @typedef {{second: number, values: (number | null)[]}} Sample */

/** Samples of several series. */
class Series {
  /** @type {Sample[]} */
  samples = [];

  /** @param {(number | null)[]} values */
  add(values) {
    const second = Date.now() / 1000;
    const last = this.samples.at(-1)?.second ?? second;
    // A line must not bridge a time when nothing was measured.
    const gap = second - last > gapSeconds ? [{ second: last + 1, values: [] }] : [];
    const kept = this.samples.filter((sample) => sample.second < second && sample.second > second - keptSeconds);
    this.samples = [...kept, ...(kept.length ? gap : []), { second, values }];
  }

  get latest() {
    return this.samples.at(-1)?.values ?? [];
  }
}

export const history = { claims: new Series(), latency: new Series(), backlog: new Series(), stock: new Series() };

const meter = new RateMeter();

/** @param {Cluster} view */
export function sampleCluster(view) {
  const { outcomes, latencies } = meter.measure(view.members, performance.now());
  /** @type {Map<string, number>} */
  const grouped = new Map();
  for (const [outcome, rate] of outcomes) {
    addTo(grouped, ownSeries.includes(outcome) ? outcome : failures.includes(outcome) ? "failed" : "other", rate);
  }
  history.claims.add([...ownSeries, "other", "failed"].map((name) => grouped.get(name) ?? 0));
  history.latency.add([percentile(latencies, 0.5), percentile(latencies, 0.99)]);
  history.backlog.add([view.backlog]);
}

/**
 * A sale's available, held and sold units. A pool's available ones count once, however many items offer them.
 * @param {AdminActivity} sale
 */
export function stockOf({ items, pools = [] }) {
  /** @type {(count: "available" | "held" | "sold", some: typeof items) => number} */
  const sum = (count, some) => some.reduce((total, item) => total + item[count], 0);
  /** @param {string} [pool] */
  const offered = (pool) =>
    sum(
      "available",
      items.filter((item) => item.pool === pool),
    );
  const available = pools.reduce((total, pool) => total + Math.min(pool.available, offered(pool.id)), offered());
  return [available, sum("held", items), sum("sold", items)];
}
