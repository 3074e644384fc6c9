import { asProblem } from "./http.js";
import { redraw } from "./view.js";

/** @import { Problem } from "./http.js" */

const maxBackoffMS = 8000;

/**
 * Spreads a delay by a quarter either way, so that a crowd does not ask in step.
 * @param {number} ms
 */
export const jitter = (ms) => ms * (0.75 + Math.random() / 2);

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Repeats a read while the tab is visible, and more slowly while it fails.
 * Reads are numbered, so that a late reply never replaces a newer one.
 * @template T
 */
export class Poller {
  /** @type {T | null} null while it is not known */
  value = null;
  /** @type {Problem | null} why the last read failed */
  problem = null;
  #read;
  #delayMS;
  #keep;
  #timer = 0;
  #failures = 0;
  #asked = 0;
  #answered = 0;
  #again = false;

  /**
   * @param {() => Promise<T>} read
   * @param {() => number} delayMS the wait before the next read
   * @param {(value: T) => void} keep hears of each new value
   */
  constructor(read, delayMS, keep = () => {}) {
    this.#read = read;
    this.#delayMS = delayMS;
    this.#keep = keep;
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  /** Reads now, or right after the read under way. */
  async refresh() {
    this.#again = true;
    if (this.#answered === this.#asked && !document.hidden) await this.overtake();
  }

  /** Drops the value and the replies under way, as when the question has changed, and reads anew. */
  async forget() {
    this.value = this.problem = null;
    this.#answered = this.#asked;
    redraw();
    await this.refresh();
  }

  /** Reads now, even if an earlier read hangs. */
  async overtake() {
    clearTimeout(this.#timer);
    this.#again = false;
    const number = ++this.#asked;
    try {
      const value = await this.#read();
      if (number <= this.#answered) return;
      this.value = value;
      this.problem = null;
      this.#failures = 0;
      this.#keep(value);
    } catch (error) {
      if (number <= this.#answered) return;
      this.problem = asProblem(error);
      this.#failures++;
    } finally {
      if (number > this.#answered) this.#finish(number);
    }
  }

  /** @param {number} number */
  #finish(number) {
    this.#answered = number;
    redraw();
    if (number < this.#asked) return;
    const delay = this.problem ? jitter(Math.min(500 * 2 ** this.#failures, maxBackoffMS)) : this.#delayMS();
    this.#timer = setTimeout(() => this.refresh(), this.#again ? 0 : delay);
  }
}
