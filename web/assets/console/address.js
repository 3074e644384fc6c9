// Filters and pages live in the address, as in #/orders?status=unpaid, so that a reload or a link keeps them.
import { withQuery } from "../shared/http.js";
import { route, routeQuery } from "../shared/router.js";

/** @param {string} name */
export const param = (name) => routeQuery().get(name) ?? "";

/** @param {Record<string, string>} changes an empty value removes its name */
export function setParams(changes) {
  history.replaceState(
    null,
    "",
    withQuery(`#/${route().join("/")}`, { ...Object.fromEntries(routeQuery()), ...changes }),
  );
}
