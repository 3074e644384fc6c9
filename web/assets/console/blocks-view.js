import { formatCount, formatExactTime } from "../shared/format.js";
import { withQuery } from "../shared/http.js";
import { tabStorage } from "../shared/storage.js";
import { div, h, redraw, span } from "../shared/view.js";
import { button, empty, field, form, submitButton } from "../shared/widgets.js";
import { param } from "./address.js";
import { call } from "./admin.js";
import { invalid, linesOf } from "./editor/kinds.js";
import { act, askFirst, isBusy } from "./feedback.js";
import { filterForm, pager, paging, searchFilter, turnBackIfEmpty } from "./filters.js";
import { heading, table } from "./parts.js";
import { Resource } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { Block, Page } from "./types.js" */

/** Keeps a request within the limit of a body, even with the longest ids. */
const idsPerRequest = 5000;

/** @type {Resource<Page<Block> & {total: number}>} */
const blocks = new Resource(() => withQuery("/blocks", { shopper: param("q"), ...paging() }), {
  everyMS: 10_000,
  section: "blocks",
  onValue: turnBackIfEmpty,
});

let typed = tabStorage.read("blocks", { shoppers: "", reason: "" });

/** @param {Partial<typeof typed>} change */
function keepTyped(change) {
  typed = { ...typed, ...change };
  tabStorage.write("blocks", typed);
  redraw();
}

export function blocksView() {
  return [
    heading(t.blocks, t.blocksHint),
    may("blockShoppers") && blockForm(),
    filterForm(searchFilter(t.shopper, "q")),
    blocks.show(({ data, next, total }) => [
      data.length
        ? div("card stack", h("b", null, t.blockedTotal(formatCount(total))), blockTable(data))
        : empty("user", param("q") ? t.notBlocked : t.noBlocks, param("q") && t.exactIdHint),
      pager(next),
    ]),
  ];
}

function blockForm() {
  /** @param {keyof typeof typed} name */
  const bound = (name) => ({
    name,
    value: typed[name],
    onInput: (/** @type {Event} */ event) =>
      keepTyped({ [name]: /** @type {HTMLInputElement} */ (event.target).value }),
  });
  const shoppers = h("textarea", {
    ...bound("shoppers"),
    rows: 1,
    autocapitalize: "none",
    spellcheck: false,
  });
  return form(
    "card stack",
    () => act("block", block),
    div(
      "fields",
      field(t.shoppersToBlock, shoppers, t.shoppersToBlockHint),
      field(t.reason, h("input", bound("reason"))),
    ),
    div("actions end", submitButton(t.block, isBusy("block") || !typed.shoppers.trim())),
  );
}

/** @param {string} line one that looks like several ids would block nobody, unnoticed */
function idIn(line) {
  const quoted = /^"([^"]+)"$/.exec(line)?.[1];
  if (!quoted && /[,;\t，；、]/.test(line)) throw invalid("shopper_id", t.oneIdALine(line));
  return quoted ?? line;
}

async function block() {
  const { shoppers, reason } = typed;
  const ids = [...new Set(linesOf(shoppers).map(idIn))];
  let changed = 0;
  for (let n = 0; n < ids.length; n += idsPerRequest) {
    /** @type {{changed: number}} */
    const reply = await call("/blocks", {
      method: "POST",
      json: { shopper_ids: ids.slice(n, n + idsPerRequest), reason },
    });
    changed += reply.changed;
  }
  if (typed.shoppers === shoppers) keepTyped({ shoppers: "", reason: "" });
  blocks.refresh();
  return t.blocked(formatCount(changed), formatCount(ids.length - changed));
}

/** @param {Block[]} rows */
function blockTable(rows) {
  return table(rows, (row) => row.shopper_id, [
    {
      title: t.shopper,
      kind: "wide",
      cell: (row) => h("a", { href: withQuery("#/orders", { q: row.shopper_id }) }, row.shopper_id),
    },
    { title: t.reason, cell: (row) => row.reason || span("muted", "–") },
    { title: t.since, cell: (row) => formatExactTime(row.blocked_at) },
    may("blockShoppers") && { title: t.actions, kind: "buttons", cell: unblockButton },
  ]);
}

/** @param {Block} row */
function unblockButton({ shopper_id: id }) {
  const question = { title: t.unblockQuestion(id), explanation: t.unblockHint, yes: t.unblock };
  const unblock = async () => {
    await call("/blocks/remove", { method: "POST", json: { shopper_ids: [id] } });
    blocks.refresh();
    return t.unblocked(id);
  };
  return button("small", t.unblock, () => askFirst(question, unblock));
}
