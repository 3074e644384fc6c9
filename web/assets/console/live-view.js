import { formatCount } from "../shared/format.js";
import { div, h, p, span } from "../shared/view.js";
import { badge, empty, field, form, linkButton, notice } from "../shared/widgets.js";
import { call } from "./admin.js";
import { chart } from "./chart.js";
import { troubles } from "./cluster-view.js";
import { demandCard } from "./demand.js";
import { act, isBusy } from "./feedback.js";
import { cluster, history, sales, watch } from "./history.js";
import { disabledBadge, heading } from "./parts.js";
import { pauseButton } from "./sale-controls.js";
import { t } from "./text.js";
import { upstreamNotices } from "./upstream.js";

/** @import { AdminActivity } from "../shared/types.js" */

const [green, red, blue, amber, violet, grey] = ["#1a8a53", "#d13415", "#2f66d0", "#d98a00", "#8552d6", "#8f877d"];

export function liveView() {
  const lines = cluster.value ? troubles(cluster.value) : [];
  const sale = sales.value?.find(({ id }) => id === history.watchedId);
  return [
    heading(t.live, t.liveHint),
    notice("error", lines.length > 0 && h("a", { href: "#/cluster" }, lines.join(" · "))),
    cluster.show(({ demo }) => [
      sales.value && controls(sales.value, sale, demo),
      sale && upstreamNotices(sale),
      figures(),
      charts(),
      sale && demandCard(sale),
    ]),
  ];
}

/**
 * @param {AdminActivity[]} all
 * @param {AdminActivity | undefined} sale the watched one
 * @param {boolean} demo
 */
function controls(all, sale, demo) {
  if (!sale) return div("card", empty("bag", t.noSales, t.noSalesHint, linkButton("primary", t.newSale, "#/new")));
  /** @param {Event} event */
  const onChange = (event) => watch(/** @type {HTMLSelectElement} */ (event.currentTarget).value);
  const choices = all.map(({ id, title }) => h("option", { key: id, value: id }, title));
  return div(
    "card controls",
    div(
      "control-row",
      field(t.sale, h("select", { name: "watched", value: sale.id, onChange }, choices)),
      div("actions", badge(sale.state), disabledBadge(sale), pauseButton(sale)),
    ),
    demo && crowdForm(sale),
  );
}

/** @param {AdminActivity} sale */
function crowdForm(sale) {
  /** @param {number} shoppers */
  const send = (shoppers) =>
    act("crowd", async () => {
      await call("/demo/crowd", { method: "POST", json: { activity_id: sale.id, shoppers } });
      return t.crowdSent(formatCount(shoppers));
    });
  return form(
    "control-row crowd",
    (value) => send(Number(value("shoppers"))),
    field(
      t.simulatedShoppers,
      h("input", { name: "shoppers", type: "number", min: 1, max: 20000, defaultValue: "2000", required: true }),
    ),
    h(
      "button",
      { class: "button primary", type: "submit", disabled: isBusy("crowd") || sale.state !== "open" },
      t.sendCrowd,
    ),
  );
}

function figures() {
  const claims = history.claims.latest;
  /** @type {[string, number | null | undefined][]} */
  const entries = [
    [t.claimsPerSecond, Math.round(claims.reduce((/** @type {number} */ sum, rate) => sum + (rate ?? 0), 0))],
    [t.counts.available, history.stock.latest[0]],
    [t.counts.held, history.stock.latest[1]],
    [t.counts.sold, history.stock.latest[2]],
  ];
  return div(
    "figures",
    entries.map(([label, value]) =>
      div("card figure", p("hint", label), span("", value == null ? "–" : formatCount(value))),
    ),
  );
}

/** @param {[label: string, color: string][]} pairs */
const lines = (...pairs) => pairs.map(([label, color]) => ({ label, color }));

function charts() {
  const { outcomes, counts } = t;
  return div(
    "charts",
    chart({
      title: t.claimsChart,
      series: history.claims,
      lines: lines(
        [outcomes.won, green],
        [outcomes.soldOut, amber],
        [outcomes.alreadyClaimed, blue],
        [outcomes.rateLimited, violet],
        [outcomes.other, grey],
        [outcomes.failed, red],
      ),
    }),
    chart({
      title: t.stockChart,
      series: history.stock,
      lines: lines([counts.available, blue], [counts.held, amber], [counts.sold, green]),
    }),
    chart({ title: t.backlogChart, series: history.backlog, lines: lines([t.backlog, violet]) }),
    chart({ title: t.latencyChart, series: history.latency, lines: lines([t.median, blue], [t.percentile99, red]) }),
  );
}
