import { Poller } from "../shared/poll.js";
import { route } from "../shared/router.js";
import { find } from "./catalog.js";
import { sessionEvents } from "./session.js";

/** @param {string} saleId */
const isShown = (saleId) => route()[1] === saleId || Boolean(find(saleId).sale);

/**
 * Something that is polled for each sale, from the first time that it is asked
 * for, and only while that sale is shown. A change of login forgets it.
 * @template T
 * @param {(saleId: string) => Promise<T>} read
 * @param {(saleId: string, value: T | null) => number} delayMS
 * @param {(saleId: string, value: T) => void} [keep]
 */
export function perSale(read, delayMS, keep) {
  /** @type {Map<string, Poller<T | null>>} */
  const pollers = new Map();
  /** @type {Set<string>} sales whose last read was left out */
  const resting = new Set();
  sessionEvents.addEventListener("change", () => {
    for (const poller of pollers.values()) poller.forget();
  });

  /** @param {string} saleId */
  function create(saleId) {
    const readIfShown = async () => {
      if (isShown(saleId)) return read(saleId);
      resting.add(saleId);
      return poller.value;
    };
    /** @type {Poller<T | null>} */
    const poller = new Poller(
      readIfShown,
      () => delayMS(saleId, poller.value),
      (value) => value && keep?.(saleId, value),
    );
    pollers.set(saleId, poller);
    resting.add(saleId);
    return poller;
  }

  return (/** @type {string} */ saleId) => {
    const poller = pollers.get(saleId) ?? create(saleId);
    if (isShown(saleId) && resting.delete(saleId)) poller.refresh();
    return poller;
  };
}
