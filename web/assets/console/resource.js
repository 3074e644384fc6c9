import { formatExactTime } from "../shared/format.js";
import { jitter, Poller } from "../shared/poll.js";
import { route } from "../shared/router.js";
import { div, h, redraw } from "../shared/view.js";
import { empty, loading } from "../shared/widgets.js";
import { admin, call } from "./admin.js";
import { explain } from "./messages.js";
import { t } from "./text.js";

/** @import { View } from "../shared/view.js" */

/** A read that takes longer than this makes what is shown count as old. */
const overdueMS = 3000;

/** @type {{refresh: () => Promise<void>}[]} */
const resources = [];

/** For when the address, the token or the data has changed. */
export function refreshResources() {
  for (const resource of resources) resource.refresh();
}

/**
 * What the API says at a path, read again and again while the admin is signed in.
 * A reply counts only while its path and token are still the wanted ones, and is never shown as newer than it is.
 * @template T
 */
export class Resource {
  #path = "";
  #token = admin.token;
  #readAt = "";
  #overdue = false;
  #wanted;
  /** @type {Poller<T | null>} */
  #poller;

  /**
   * @param {() => string} pathOf under /admin/v1, or "" while nothing is wanted
   * @param {object} options
   * @param {number} options.everyMS
   * @param {string} [options.section] the only page that wants it
   * @param {(path: string) => Promise<T>} [options.read]
   * @param {(value: T) => void} [options.onValue]
   */
  constructor(pathOf, { everyMS, section, read = call, onValue }) {
    this.#wanted = () => (admin.token && (section === undefined || section === (route()[0] ?? "")) ? pathOf() : "");
    this.#poller = new Poller(
      async () => (this.#path && admin.token ? this.#timed(read(this.#path)) : null),
      () => jitter(everyMS),
      (value) => {
        [this.#readAt, this.#overdue] = [new Date().toISOString(), false];
        if (value !== null) onValue?.(value);
      },
    );
    resources.push(this);
  }

  /** @param {Promise<T>} reading */
  #timed(reading) {
    const path = this.#path;
    const timer = setTimeout(() => {
      this.#overdue ||= path === this.#path;
      redraw();
    }, overdueMS);
    return reading.finally(() => clearTimeout(timer));
  }

  /** Null means not known, never none. Asking for it starts the read of a new path. */
  get value() {
    if (this.#path !== this.#wanted()) this.refresh();
    return this.#poller.value;
  }

  /** Why the last read failed. */
  get problem() {
    return this.#poller.problem;
  }

  get stale() {
    return this.problem !== null || this.#overdue;
  }

  refresh() {
    const same = this.#path === this.#wanted() && this.#token === admin.token;
    [this.#path, this.#token] = [this.#wanted(), admin.token];
    return same ? this.#poller.refresh() : this.#poller.forget();
  }

  /**
   * The mark of an old value takes no room, so nothing moves when it comes.
   * @param {(value: T) => View} view
   */
  show(view) {
    const { value, problem, stale } = this;
    if (value === null) return problem ? empty("alert", t.loadFailed, explain(problem)) : loading();
    return div(
      `stack reply ${stale ? "stale" : ""}`,
      stale && h("p", { class: "badge wary stale-mark", role: "status" }, t.staleSince(formatExactTime(this.#readAt))),
      view(value),
    );
  }
}
