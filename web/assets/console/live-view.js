import { formatCount } from "../shared/format.js";
import { tabStorage } from "../shared/storage.js";
import { div, h, redraw, span } from "../shared/view.js";
import { field, form, linkButton, notice } from "../shared/widgets.js";
import { call } from "./admin.js";
import { placedSales, saleOf, saleOptions, sales } from "./catalog.js";
import { chart, colors, lines } from "./chart.js";
import { demandCard } from "./demand.js";
import { act, isBusy } from "./feedback.js";
import { cluster, troubleLines, waitingLetters } from "./health.js";
import { history, stockOf } from "./history.js";
import { hasLines, linesCard } from "./lines.js";
import { figures, heading } from "./parts.js";
import { Resource } from "./resource.js";
import { may } from "./roles.js";
import { pauseButton } from "./sale-controls.js";
import { saleBadges } from "./sale-facts.js";
import { noSales } from "./sale-page.js";
import { t } from "./text.js";
import { upstreamNotices } from "./upstream.js";

/** @import { AdminActivity, Demand } from "./types.js" */

let chosenId = tabStorage.get("watched") ?? "";

/** @param {string} saleId */
function watch(saleId) {
  chosenId = saleId;
  tabStorage.set("watched", saleId);
  history.stock.samples = [];
  redraw();
}

/** On arrival, the first sale stands in for one that was never chosen or is gone, and then stays. */
function watchedSale() {
  const first = sales.value?.[0];
  if (first && !placedChoice()) watch(first.id);
  return saleOf(chosenId);
}

const placedChoice = () => placedSales.find(({ id }) => id === chosenId);

const watchedPath = (suffix = "") => (watchedSale() ? `/activities/${chosenId}${suffix}` : "");

/** @type {Resource<AdminActivity>} */
const watched = new Resource(watchedPath, {
  everyMS: 1000,
  section: "",
  onValue: (sale) => history.stock.add(stockOf(sale)),
});

/** @type {Resource<Demand>} */
const demand = new Resource(() => watchedPath("/demand"), { everyMS: 2000, section: "" });

export function liveView() {
  const sale = watchedSale();
  const troubles = troubleLines();
  return [
    heading(t.live, t.liveHint),
    sales.show(() => controls(placedChoice())),
    // Whatever comes and goes stands below the buttons.
    notice("error", troubles.length > 0 && h("a", { href: "#/cluster" }, troubles.join(" · "))),
    notice("error", !!waitingLetters.value?.data.length && h("a", { href: "#/dead-letters" }, t.lettersWait)),
    sale && upstreamNotices(sale),
    sale && watched.show(stockFigures),
    (cluster.value || sales.value) && cluster.show(charts), // One word of an outage is enough.
    sale && hasLines(sale) && linesCard(sale, linkButton("small", t.entries, `#/entries/${sale.id}`)),
    sale && demandCard(sale, demand),
  ];
}

/** @param {AdminActivity | undefined} sale the watched one */
function controls(sale) {
  if (!sale) return div("card", noSales());
  /** @param {Event} event */
  const onChange = (event) => watch(/** @type {HTMLSelectElement} */ (event.currentTarget).value);
  return div(
    "card controls",
    div(
      "control-row",
      field(t.sale, h("select", { name: "watched", value: sale.id, onChange }, saleOptions(sale.id))),
      div(
        "actions",
        may("changeSales") && pauseButton(sale),
        sale.unlisted ? span("badge bad", t.wasDeleted) : saleBadges(sale),
      ),
    ),
    cluster.value?.demo && may("changeSales") && crowdForm(sale),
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
      h("input", { name: "shoppers", inputMode: "numeric", pattern: "[0-9]+", defaultValue: "2000", required: true }),
    ),
    h(
      "button",
      { class: "button primary", type: "submit", disabled: isBusy("crowd") || sale.unlisted || sale.state !== "open" },
      t.sendCrowd,
    ),
  );
}

/** @param {AdminActivity} sale */
function stockFigures(sale) {
  const claims = history.claims.latest.reduce((/** @type {number} */ sum, rate) => sum + (rate ?? 0), 0);
  const [available = "", held = "", sold = ""] = stockOf(sale).map(formatCount);
  return figures([
    [t.claimsPerSecond, cluster.value && !cluster.stale ? formatCount(Math.round(claims)) : "–"],
    [t.counts.available, available],
    [t.counts.held, held],
    [t.counts.sold, sold],
  ]);
}

function charts() {
  const { outcomes, counts } = t;
  const { green, red, blue, amber, violet, grey } = colors;
  return div(
    "charts",
    chart({
      title: t.claimsChart,
      samples: history.claims.samples,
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
      samples: history.stock.samples,
      lines: lines([counts.available, blue], [counts.held, amber], [counts.sold, green]),
    }),
    chart({ title: t.backlogChart, samples: history.backlog.samples, lines: lines([t.backlog, violet]) }),
    chart({
      title: t.latencyChart,
      samples: history.latency.samples,
      lines: lines([t.median, blue], [t.percentile99, red]),
    }),
  );
}
