// Routes live in the URL's fragment, so that one cacheable file is every page.
import { redraw } from "./view.js";

/** @returns {string[]} such as ["sales", "winter"] for #/sales/winter?utm_source=mail */
export function route() {
  return location.hash
    .replace(/[?&].*/, "")
    .split("/")
    .slice(1)
    .filter((part) => /^[\w-]+$/.test(part));
}

/** The parameters after the route. */
export const routeQuery = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/**
 * Calls enter now and after each move.
 * @param {() => void} enter
 */
export function watchRoute(enter) {
  addEventListener("hashchange", () => {
    enter();
    redraw();
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  });
  enter();
}

/**
 * Takes the token out of a link that ends in #token=…, and out of the history.
 * A fragment reaches no server's log.
 * @param {string} nextRoute
 */
export function takeLinkedToken(nextRoute) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", nextRoute);
  return token;
}
