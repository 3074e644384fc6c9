import { jitter, Poller } from "../shared/poll.js";
import { route } from "../shared/router.js";
import { empty, loading, notice } from "../shared/widgets.js";
import { admin } from "./admin.js";
import { explain, t } from "./text.js";

/** @import { View } from "../shared/view.js" */

/** @type {Poller<void>[]} */
const pollers = [];

export function refreshResources() {
  for (const poller of pollers) poller.refresh();
}

/**
 * Something read from the API again and again, while the admin is signed in.
 * @template T
 */
export class Resource {
  /** @type {T | null} */
  value = null;

  /**
   * @param {() => Promise<T>} read
   * @param {{everyMS: number, section?: string}} when only on that section's page, if one is named
   */
  constructor(read, { everyMS, section }) {
    const readIfWanted = async () => {
      if (admin.token && (section === undefined || section === (route()[0] ?? ""))) this.value = await read();
    };
    this.poller = new Poller(readIfWanted, () => jitter(everyMS));
    pollers.push(this.poller);
  }

  /** Drops the value, as after a change of filters, and reads anew. */
  reload() {
    this.value = null;
    this.poller.refresh();
  }

  /** @param {(value: T) => View} view */
  show(view) {
    const { problem } = this.poller;
    if (this.value === null) return problem ? empty("alert", t.loadFailed, explain(problem)) : loading();
    return [notice("warning", problem && `${t.stale} ${explain(problem)}`), view(this.value)];
  }
}
