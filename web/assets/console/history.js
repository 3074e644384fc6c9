// The last minutes of the cluster and of the watched sale, sampled for the charts.
import { call, list } from "./admin.js";
import { addTo, percentile, RateMeter } from "./rates.js";
import { Resource } from "./resource.js";

/** @import { AdminActivity, Cluster, Demand } from "../shared/types.js" */

const keptSeconds = 180;
const gapSeconds = 5;
const ownSeries = ["won", "sold_out", "already_claimed", "rate_limited"];
const failures = ["unavailable", "internal"];

/** Samples of several series, in the columns that uPlot reads. */
export class Series {
  /** @type {{second: number, values: (number | null)[]}[]} */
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

export const history = {
  claims: new Series(),
  latency: new Series(),
  backlog: new Series(),
  stock: new Series(),
  watchedId: "",
};

const meter = new RateMeter();

export const cluster = new Resource(
  async () => {
    /** @type {Cluster} */
    const view = await call("/cluster");
    const { outcomes, latencies } = meter.measure(view.members, performance.now());
    /** @type {Map<string, number>} */
    const grouped = new Map();
    for (const [outcome, rate] of outcomes) {
      addTo(grouped, ownSeries.includes(outcome) ? outcome : failures.includes(outcome) ? "failed" : "other", rate);
    }
    history.claims.add([...ownSeries, "other", "failed"].map((name) => grouped.get(name) ?? 0));
    history.latency.add([percentile(latencies, 0.5), percentile(latencies, 0.99)]);
    history.backlog.add([view.backlog]);
    return view;
  },
  { everyMS: 1000 },
);

const stateOrder = ["open", "paused", "upcoming", "ended"];

export const sales = new Resource(
  async () => {
    /** @type {AdminActivity[]} */
    const all = await list("/activities");
    all.sort(
      (a, b) =>
        stateOrder.indexOf(a.state) - stateOrder.indexOf(b.state) || Date.parse(b.starts_at) - Date.parse(a.starts_at),
    );
    if (!all.some(({ id }) => id === history.watchedId)) watch(all[0]?.id ?? "");
    return all;
  },
  { everyMS: 3000 },
);

const stock = new Resource(
  async () => {
    const id = history.watchedId;
    if (!id) return;
    /** @type {AdminActivity} */
    const { items } = await call(`/activities/${id}`);
    const counts = /** @type {const} */ (["available", "held", "sold"]);
    if (id === history.watchedId)
      history.stock.add(counts.map((count) => items.reduce((sum, item) => sum + item[count], 0)));
  },
  { everyMS: 1000, section: "" },
);

/** @type {Resource<Demand | null>} */
export const demand = new Resource(
  async () => (history.watchedId ? call(`/activities/${history.watchedId}/demand`) : null),
  { everyMS: 2000, section: "" },
);

/** @param {string} saleId */
export function watch(saleId) {
  history.watchedId = saleId;
  history.stock.samples = [];
  stock.reload();
  demand.reload();
}
