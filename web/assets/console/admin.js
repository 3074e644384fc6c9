// The admin's token, and calls made with it. The token lasts as long as the tab.
import { asProblem, fetchAll, fetchJSON, send } from "../shared/http.js";
import { tabStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";

/** @import { Options } from "../shared/http.js" */
/** @import { Page } from "./types.js" */

export const admin = {
  token: tabStorage.get("admin-token"),
  /** The server refused the token that was last used. */
  refused: false,
};

const root = "/admin/v1";

/** @param {string | null} token */
export function keepToken(token) {
  Object.assign(admin, { token, refused: false });
  tabStorage.set("admin-token", token);
  redraw();
}

/** Drops all that was read or typed with the token. */
export function signOut() {
  for (const key of ["admin-token", "drafts", "blocks"]) tabStorage.set(key, null);
  location.reload();
}

/**
 * @param {unknown} error
 * @returns {never}
 */
function noticeRefusal(error) {
  if (asProblem(error).status === 401) {
    keepToken(null);
    admin.refused = true;
  }
  throw error;
}

/**
 * @param {string} path under /admin/v1
 * @param {Options} [options]
 */
export const request = (path, options) => send(root + path, { token: admin.token, ...options }).catch(noticeRefusal);

/**
 * @template T
 * @param {string} path under /admin/v1
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export const call = (path, options) => fetchJSON(root + path, { token: admin.token, ...options }).catch(noticeRefusal);

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T[]>}
 */
export const list = (path) => fetchAll(path, (url) => /** @type {Promise<Page<T>>} */ (call(url)));
