// Who is shopping. Built-in accounts use a cookie that scripts cannot read; a
// shop's own login sets that cookie too, or hands over a token in a link.
import { asProblem, fetchJSON } from "../shared/http.js";
import { jitter, Poller } from "../shared/poll.js";
import { takeLinkedToken } from "../shared/router.js";
import { browserStorage, tabStorage } from "../shared/storage.js";

/** @import { Options } from "../shared/http.js" */
/** @import { Shop } from "../shared/types.js" */

const checkoutMS = 3_600_000;

let token = tabStorage.get("token") ?? borrowToken();
/** The cookie goes before the page hears that it has, and a read in between is no sign of expiry. */
let signingOut = false;

/** The shop and the shopper are remembered, so that claims work while the order service is away. */
export const session = {
  shop: browserStorage.read("shop", /** @type {Shop | null} */ (null)),
  shopperId: token ? subjectOf(token) : browserStorage.get("shopper"),
  expired: false,
  /** Counts changes of login, so that a reply to an earlier one can be told. */
  login: 0,
};

/** Fires "change" at each login and logout. */
export const sessionEvents = new EventTarget();

/** @type {Poller<Shop>} */
export const sessionPoller = new Poller(
  () => asShopper("/api/v1/shop"),
  () => jitter(600_000),
  ({ shopper_id: shopperId, ...shop }) => {
    session.shop = shop;
    browserStorage.write("shop", shop);
    if (shopperId === null) lapse();
    else if (shopperId && !token && shopperId !== session.shopperId) becomeByCookie(shopperId);
  },
);

/**
 * Whom a token names. The servers check that it may.
 * @param {string} jwt
 */
function subjectOf(jwt) {
  try {
    const payload = atob((jwt.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    const { sub } = JSON.parse(new TextDecoder().decode(Uint8Array.from(payload, (byte) => byte.charCodeAt(0))));
    return sub === undefined ? null : String(sub);
  } catch {
    return null;
  }
}

/**
 * @param {string | null} shopperId
 * @param {string | null} linkedToken
 */
function become(shopperId, linkedToken = null) {
  session.login++;
  token = linkedToken;
  tabStorage.set("token", token);
  session.shopperId = shopperId;
  if (shopperId) session.expired = false;
  sessionEvents.dispatchEvent(new Event("change"));
  sessionPoller.forget();
}

/** @param {string | null} shopperId */
function becomeByCookie(shopperId) {
  browserStorage.set("shopper", shopperId);
  become(shopperId);
}

/** Ends a login that the servers no longer accept. */
function lapse() {
  if (signingOut || (!token && !session.shopperId)) return;
  session.expired = true;
  browserStorage.set(token ? "lent" : "shopper", null);
  become(null);
}

/**
 * Calls the API as the shopper, and notices a login that has run out.
 * @template T
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function asShopper(url, options) {
  const { login } = session;
  try {
    return await fetchJSON(url, { ...options, token });
  } catch (error) {
    if (asProblem(error).status === 401 && login === session.login) lapse();
    throw error;
  }
}

/** Adopts the token of a link, and returns to where the shopper left for the login. */
export function adoptLinkedToken() {
  const linked = takeLinkedToken(tabStorage.get("return") || "#/");
  if (linked === null) return;
  tabStorage.set("return", null);
  become(subjectOf(linked), linked);
}

/** @param {string} loginURL */
export function leaveForLogin(loginURL) {
  tabStorage.set("return", location.hash);
  location.assign(loginURL);
}

/** A token belongs to its tab, but a checkout or a bank's app may come back in a new one. */
export function lendToken() {
  if (token) browserStorage.write("lent", { token, until: Date.now() + checkoutMS });
}

function borrowToken() {
  const lent = browserStorage.read("lent", { token: "", until: 0 });
  if (lent.until > Date.now()) return lent.token;
  browserStorage.set("lent", null);
  return null;
}

/**
 * @param {"login" | "accounts"} action
 * @param {string} username
 * @param {string} password
 */
export async function signIn(action, username, password) {
  /** @type {{shopper_id: string}} */
  const login = await fetchJSON(`/api/v1/${action}`, { method: "POST", json: { username, password } });
  becomeByCookie(login.shopper_id);
}

export async function signOut() {
  browserStorage.set("lent", null);
  signingOut = true;
  try {
    await fetchJSON("/api/v1/logout", { method: "POST" });
  } catch (error) {
    if (!token) throw error; // A token can be dropped without the server.
  } finally {
    signingOut = false;
  }
  becomeByCookie(null);
}

// Tabs share the cookie, so a login or logout in one holds for all.
addEventListener("storage", () => {
  const shopperId = browserStorage.get("shopper");
  if (!token && shopperId !== session.shopperId) become(shopperId);
});
