// How many came to a sale, what they were told, and when each item ran out.
import { formatCount, formatExactTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, span } from "../shared/view.js";
import { itemName, table } from "./parts.js";
import { t } from "./text.js";

/** @import { AdminActivity, Demand, ItemDemand, Turnout } from "./types.js" */

/** @param {Turnout} turnout */
const claimsOf = ({ answers }) => Object.values(answers).reduce((sum, count) => sum + count, 0);

/** @param {Turnout} turnout */
function answersOf({ answers }) {
  return div(
    "answers",
    Object.entries(answers)
      .sort(([a], [b]) => Number(b === "won") - Number(a === "won") || a.localeCompare(b))
      .map(([outcome, count]) =>
        span(`badge ${outcome === "won" ? "good" : ""}`, `${wordFor(t.answers, outcome)} ${formatCount(count)}`),
      ),
  );
}

/**
 * @param {AdminActivity} sale
 * @param {import("./resource.js").Resource<Demand>} demand
 */
export function demandCard(sale, demand) {
  return h(
    "section",
    { class: "card stack demand" },
    div("spread", h("h2", null, t.demand), span("hint", t.demandHint)),
    demand.show(({ total, items }) => {
      const claimed = items.filter((item) => claimsOf(item) > 0);
      if (claimed.length === 0) return p("muted", t.noClaims);
      return [
        p("", h("b", null, t.turnout(formatCount(total.visitors), formatCount(claimsOf(total))))),
        claimed.length > 1 && answersOf(total),
        itemTable(sale, claimed),
      ];
    }),
  );
}

/**
 * @param {AdminActivity} sale
 * @param {ItemDemand[]} items
 */
function itemTable(sale, items) {
  const titles = new Map(sale.items.map(({ id, title }) => [id, title]));
  return table(items, ({ id }) => id, [
    { title: t.item, kind: "wide", cell: ({ id }) => itemName({ id, title: titles.get(id) ?? id }) },
    { title: t.visitors, kind: "number", cell: ({ visitors }) => formatCount(visitors) },
    { title: t.ranOut, cell: ({ sold_out_at: at }) => (at ? formatExactTime(at) : "–") },
    { title: t.told, kind: "wide", cell: answersOf },
  ]);
}
