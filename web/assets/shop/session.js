// Who is shopping. Built-in accounts use a cookie that scripts cannot read; a
// shop's own login hands over a token in a link.
import { asProblem, fetchJSON } from "../shared/http.js";
import { jitter, Poller } from "../shared/poll.js";
import { takeLinkedToken } from "../shared/router.js";
import { browserStorage, tabStorage } from "../shared/storage.js";
import { redraw } from "../shared/view.js";

/** @import { Options } from "../shared/http.js" */
/** @import { Shop } from "../shared/types.js" */

let token = tabStorage.get("token");
const shopperStorage = () => (token ? tabStorage : browserStorage);

export const session = {
  /** @type {Shop | null} */
  shop: null,
  /** Remembered over reloads, so that claims work while the order service is away. */
  shopperId: shopperStorage().get("shopper"),
  expired: false,
};

/** Fires "change" when another shopper, or nobody, is signed in. */
export const sessionEvents = new EventTarget();

/** @param {string | null} shopperId */
function become(shopperId) {
  const changed = shopperId !== session.shopperId;
  shopperStorage().set("shopper", shopperId);
  session.shopperId = shopperId;
  if (shopperId) session.expired = false;
  else keepToken(null);
  if (changed) sessionEvents.dispatchEvent(new Event("change"));
  redraw();
}

/** @param {string | null} next */
function keepToken(next) {
  token = next;
  tabStorage.set("token", next);
}

/**
 * Calls the API as the shopper, and notices a login that has run out.
 * @template T
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function asShopper(url, options) {
  const caller = session.shopperId;
  try {
    return await fetchJSON(url, { ...options, token });
  } catch (error) {
    if (asProblem(error).status === 401 && session.shopperId === caller) {
      session.expired ||= Boolean(caller || token);
      become(null);
    }
    throw error;
  }
}

async function identify() {
  /** @type {Shop} */
  const shop = session.shop ?? (await fetchJSON("/api/v1/shop"));
  session.shop = shop;
  // Without built-in accounts, the shop's own login may have set the cookie.
  if (!token && !session.shopperId && shop.accounts) return;
  try {
    /** @type {{shopper_id: string}} */
    const me = await asShopper("/api/v1/me");
    become(me.shopper_id);
  } catch (error) {
    if (asProblem(error).status !== 401) throw error;
  }
}

export const sessionPoller = new Poller(identify, () => jitter(600_000));

/** Adopts the token of a link, and returns to where the shopper left for the login. */
export function adoptLinkedToken() {
  const linked = takeLinkedToken(tabStorage.get("return") || "#/");
  if (linked === null) return;
  tabStorage.set("return", null);
  become(null);
  keepToken(linked);
  sessionPoller.refresh();
}

/** @param {string} loginURL */
export function leaveForLogin(loginURL) {
  tabStorage.set("return", location.hash);
  location.assign(loginURL);
}

/**
 * @param {"login" | "accounts"} action
 * @param {string} username
 * @param {string} password
 */
export async function signIn(action, username, password) {
  /** @type {{shopper_id: string}} */
  const login = await fetchJSON(`/api/v1/${action}`, { method: "POST", json: { username, password } });
  keepToken(null);
  become(login.shopper_id);
}

export async function signOut() {
  if (session.shop?.accounts !== false) await fetchJSON("/api/v1/logout", { method: "POST" });
  browserStorage.set("shopper", null);
  become(null);
}

// Tabs share the cookie, so a login or logout in one holds for all.
addEventListener("storage", () => {
  if (!token) become(browserStorage.get("shopper"));
});
