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

/** Repeats a read while the tab is visible, never two at once, and more slowly while it fails. */
export class Poller {
  /** @type {Problem | null} why the last read failed */
  problem = null;
  #read;
  #delayMS;
  #timer = 0;
  #failures = 0;
  #reading = false;
  #stale = false;

  /**
   * @param {() => Promise<void>} read
   * @param {() => number} delayMS the wait before the next read
   */
  constructor(read, delayMS) {
    this.#read = read;
    this.#delayMS = delayMS;
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  /** Reads now, or right after the read under way. */
  async refresh() {
    clearTimeout(this.#timer);
    this.#stale = true;
    if (this.#reading || document.hidden) return;
    this.#reading = true;
    this.#stale = false;
    try {
      await this.#read();
      this.problem = null;
      this.#failures = 0;
    } catch (error) {
      this.problem = asProblem(error);
      this.#failures++;
    } finally {
      this.#reading = false;
      const delay = this.problem ? jitter(Math.min(500 * 2 ** this.#failures, maxBackoffMS)) : this.#delayMS();
      this.#timer = setTimeout(() => this.refresh(), this.#stale ? 0 : delay);
      redraw();
    }
  }
}
