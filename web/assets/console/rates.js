// Turns the nodes' running totals into rates and latencies for the whole cluster.

/** @import { ClaimStats, Member } from "./types.js" */

/** A node that has reported nothing new for this long no longer counts. */
const silentAfterMS = 3000;

/**
 * @typedef {object} Rates
 * @property {Map<string, number>} outcomes answers a second
 * @property {Map<number, number>} latencies answers a second, by the upper bound of their bucket
 */

/** @returns {Rates} */
const noRates = () => ({ outcomes: new Map(), latencies: new Map() });

/**
 * @template Key
 * @param {Map<Key, number>} sums
 * @param {Key} key
 * @param {number} amount
 */
export const addTo = (sums, key, amount) => sums.set(key, (sums.get(key) ?? 0) + amount);

/**
 * @param {ClaimStats} before
 * @param {ClaimStats} after
 */
function ratesBetween(before, after) {
  const seconds = (Date.parse(after.at) - Date.parse(before.at)) / 1000;
  const rates = noRates();
  for (const [outcome, total] of Object.entries(after.outcomes ?? {})) {
    rates.outcomes.set(outcome, (total - (before.outcomes?.[outcome] ?? 0)) / seconds);
  }
  after.latency_counts.forEach((total, n) => {
    rates.latencies.set(after.latency_bounds_ms[n] ?? Infinity, (total - (before.latency_counts[n] ?? 0)) / seconds);
  });
  return rates;
}

/**
 * Compares each member only with itself, over its own clock. So a node that
 * joins, restarts or leaves causes no spike, and nor does a late report.
 */
export class RateMeter {
  /** @type {Map<string, {stats: ClaimStats, rates: Rates, seenAtMS: number}>} */
  #latest = new Map();

  /**
   * @param {Member[]} members
   * @param {number} nowMS
   */
  measure(members, nowMS) {
    const sum = noRates();
    const previous = this.#latest;
    this.#latest = new Map();
    for (const { id, stats } of members) {
      if (!stats) continue;
      let entry = previous.get(id) ?? { stats, rates: noRates(), seenAtMS: nowMS };
      if (Date.parse(stats.at) > Date.parse(entry.stats.at))
        entry = { stats, rates: ratesBetween(entry.stats, stats), seenAtMS: nowMS };
      this.#latest.set(id, entry);
      if (nowMS - entry.seenAtMS > silentAfterMS) continue;
      for (const [outcome, rate] of entry.rates.outcomes) addTo(sum.outcomes, outcome, rate);
      for (const [bound, rate] of entry.rates.latencies) addTo(sum.latencies, bound, rate);
    }
    return sum;
  }
}

/**
 * Estimates a percentile, taking answers as evenly spread within their bucket.
 * @param {Rates["latencies"]} latencies
 * @param {number} share such as 0.99
 * @returns {number | null} in ms, or null if nothing was answered
 */
export function percentile(latencies, share) {
  const buckets = [...latencies].sort(([a], [b]) => a - b);
  let wanted = share * buckets.reduce((sum, [, rate]) => sum + rate, 0);
  let lower = 0;
  for (const [upper, rate] of buckets) {
    if (rate > 0 && wanted <= rate) return upper === Infinity ? lower : lower + ((upper - lower) * wanted) / rate;
    wanted -= rate;
    lower = upper;
  }
  return null;
}
