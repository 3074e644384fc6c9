// The staff's keys: making one, showing its token once, and revoking it.
import { formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, redraw, span } from "../shared/view.js";
import { button, empty, field, notice } from "../shared/widgets.js";
import { admin, call, list, removeIfThere } from "./admin.js";
import { readTime, time } from "./editor/kinds.js";
import { act, askFirst } from "./feedback.js";
import { code, heading, localZone, table } from "./parts.js";
import { Resource } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { Key } from "./types.js" */

/** @type {Resource<Key[]>} */
const keys = new Resource(() => (may("manageKeys") ? "/keys" : ""), {
  everyMS: 10_000,
  section: "staff",
  read: (path) => /** @type {Promise<Key[]>} */ (list(path)),
});

/** @type {Map<string, Key & {token: string}>} New keys by id, until their tokens are put away. They are never stored. */
const issued = new Map();

addEventListener("beforeunload", (leaving) => issued.size > 0 && leaving.preventDefault());

export function staffView() {
  return [
    heading(t.staff, t.staffHint, button("primary", t.newKey, askForKey)),
    [...issued.values()].map(tokenCard),
    keys.show((rows) => (rows.length ? div("card", keyTable(rows)) : empty("key", t.noKeys, t.noKeysHint))),
  ];
}

function askForKey() {
  const roles = Object.entries(t.roles).map(([role, label]) =>
    h(
      "label",
      { class: "checkbox" },
      h("input", { type: "radio", name: "role", value: role, defaultChecked: role === "viewer" }),
      span("choice", h("b", null, label), span("hint", wordFor(t.roleHints, role))),
    ),
  );
  const fields = [
    field(t.name, h("input", { name: "name", required: true, maxLength: 100, autocomplete: "off" })),
    h("fieldset", null, h("legend", { class: "field-label" }, t.role), roles),
    field(t.expires, h("input", { ...time.input, name: "expires_at" }), `${t.expiresHint} ${t.timesAreIn(localZone)}`),
  ];
  askFirst({ title: t.newKey, explanation: t.newKeyHint, fields, yes: t.createKey }, createKey);
}

/** @param {(name: string) => string} value */
async function createKey(value) {
  const expiry = value("expires_at");
  const json = {
    name: value("name").trim(),
    role: value("role"),
    expires_at: expiry ? readTime("expires_at", expiry) : null,
  };
  /** @type {Key & {token: string}} */
  const key = await call("/keys", { method: "POST", json }).finally(() => void keys.refresh());
  issued.set(key.id, key);
  return "";
}

/** @param {Key & {token: string}} key */
function tokenCard({ id, name, token }) {
  const copy = () =>
    navigator.clipboard.writeText(token).then(
      () => t.copied,
      () => ({ tone: /** @type {const} */ ("warning"), text: t.notCopied }),
    );
  const putAway = () => {
    issued.delete(id);
    redraw();
  };
  return h(
    "section",
    { key: id, class: "card stack issued" },
    h("h2", null, t.tokenOf(name)),
    notice("warning", t.shownOnce),
    p("token", code(token)),
    // A page without TLS has no clipboard.
    div(
      "actions",
      navigator.clipboard && button("small", t.copy, () => act("copy", copy)),
      button("small", t.tokenIsKept, putAway),
    ),
  );
}

/** @param {Key[]} rows */
function keyTable(rows) {
  return table(rows, (key) => key.id, [
    {
      title: t.name,
      kind: "wide",
      cell: ({ id, name }) => [
        h("a", { href: withQuery("#/log", { actor: name }) }, h("b", null, name)),
        " ",
        isOwn(id) && span("badge calm", t.you),
      ],
    },
    { title: t.role, cell: (key) => wordFor(t.roles, key.role) },
    { title: t.created, cell: (key) => formatExactTime(key.created_at) },
    { title: t.expires, cell: expiryOf },
    { title: t.actions, kind: "buttons", cell: revokeButton },
  ]);
}

/** @param {string} keyId */
const isOwn = (keyId) => keyId === admin.me?.key_id;

/** @param {Key} key */
function expiryOf({ expires_at: at }) {
  return at ? [formatExactTime(at), " ", Date.parse(at) <= Date.now() && span("badge wary", t.expired)] : t.never;
}

/** @param {Key} key */
function revokeButton({ id, name, role, created_at: createdAt }) {
  const question = {
    title: t.revokeQuestion(name),
    explanation: t.revokeHint,
    // Names may repeat.
    fields: [
      p("hint", `${wordFor(t.roles, role)} · ${formatExactTime(createdAt)}`),
      notice("warning", isOwn(id) && t.ownKey),
    ],
    yes: t.revoke,
  };
  const revoke = async () => {
    await removeIfThere(`/keys/${id}`);
    issued.delete(id);
    keys.refresh();
    return t.revoked(name);
  };
  return button("small", t.revoke, () => askFirst(question, revoke));
}
