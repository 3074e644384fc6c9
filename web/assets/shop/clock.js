// The server's clock. The device's own may be minutes off, so only its stopwatch is used.

const keptSamples = 20;

/** @type {number[]} */
let offsets = [];

/**
 * A reply's time is never ahead of the truth, only behind it by caches and the
 * network. So the largest recent offset is the best, and never opens a sale early.
 * @param {string | undefined} serverTime
 */
export function observeServerTime(serverTime) {
  if (serverTime) offsets = [...offsets, Date.parse(serverTime) - performance.now()].slice(-keptSamples);
}

export function serverNow() {
  return offsets.length ? performance.now() + Math.max(...offsets) : Date.now();
}

/** @param {string} time RFC 3339 */
export const msUntil = (time) => Date.parse(time) - serverNow();
