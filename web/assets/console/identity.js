// Says who is signed in, and keeps them from the pages that their role cannot use.
import { icon } from "../shared/icons.js";
import { wordFor } from "../shared/language.js";
import { h, p, span } from "../shared/view.js";
import { empty } from "../shared/widgets.js";
import { admin, keepToken } from "./admin.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { Actor } from "./types.js" */

/** @type {Resource<Actor>} for whoever signed in during an outage. A key's role never changes. */
const unknownActor = new Resource(() => (admin.me ? "" : "/me"), {
  everyMS: 10_000,
  onValue: (me) => keepToken(admin.token, me),
});

export function signedInAs() {
  const { me } = admin;
  return p(
    "who",
    icon("user"),
    me ? [h("b", { title: me.name }, me.name), span("", wordFor(t.roles, me.role))] : t.roleUnknown,
  );
}

/** In place of a page. */
export function notForThisRole() {
  const { me } = admin;
  return me ? empty("key", t.notForYourRole, t.yourRoleIs(wordFor(t.roles, me.role))) : unknownActor.show(() => null);
}
