// Who is signed in, and calls made with their token. The token lasts as long as the tab.
import { withdrawAny } from "../shared/dialog.js";
import { asProblem, fetchAll, fetchJSON, send } from "../shared/http.js";
import { tabStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";

/** @import { Options } from "../shared/http.js" */
/** @import { Actor, Page } from "./types.js" */

/** @typedef {"wrong" | "revoked" | "expired" | "checkout"} Refusal */

export const admin = {
  token: tabStorage.get("admin-token"),
  /** @type {Actor | null} null until a server has said whose token it is */
  me: tabStorage.read("me", null),
  /** @type {Refusal | null} why the token that was last used is of no use here */
  refusal: null,
};

/** The time that the server allows an audit or an erasure. */
export const scanTimeoutMS = 5 * 60_000;

const root = "/admin/v1";

/**
 * @param {string | null} token
 * @param {Actor | null} me
 */
export function keepToken(token, me) {
  if (me?.role === "checkout") return turnAway("checkout");
  if (token !== admin.token) withdrawAny();
  Object.assign(admin, { token, me, refusal: null });
  tabStorage.set("admin-token", token);
  tabStorage.write("me", me);
  redraw();
}

/** @param {Refusal} refusal */
function turnAway(refusal) {
  keepToken(null, null);
  admin.refusal = refusal;
}

/** Drops all that was read or typed with the token. */
export function signOut() {
  for (const key of ["admin-token", "me", "drafts", "blocks"]) tabStorage.set(key, null);
  location.reload();
}

/**
 * @template T
 * @param {(url: string, options: Options) => Promise<T>} fetcher
 * @param {string} path under /admin/v1
 * @param {Options} [options]
 */
async function withToken(fetcher, path, options) {
  const { token } = admin;
  try {
    return await fetcher(root + path, { token, ...options });
  } catch (error) {
    const { status, message } = asProblem(error);
    if (status === 401 && token === admin.token) {
      turnAway(message.includes("revoked") ? "revoked" : message.includes("expired") ? "expired" : "wrong");
    }
    throw error;
  }
}

/**
 * @param {string} path under /admin/v1
 * @param {Options} [options]
 */
export const request = (path, options) => withToken(send, path, options);

/**
 * @template T
 * @param {string} path under /admin/v1
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export const call = (path, options) => /** @type {Promise<T>} */ (withToken(fetchJSON, path, options));

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T[]>}
 */
export const list = (path) => fetchAll(path, (url) => /** @type {Promise<Page<T>>} */ (call(url)));

/**
 * Deletes something. That a colleague was faster, or an earlier try whose answer was lost, is as good.
 * @param {string} path
 */
export async function removeIfThere(path) {
  try {
    await request(path, { method: "DELETE" });
  } catch (error) {
    if (asProblem(error).status !== 404) throw error;
  }
}
