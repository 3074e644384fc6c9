import { formatExactTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, span } from "../shared/view.js";
import { button, notice } from "../shared/widgets.js";
import { reworded } from "./details.js";
import { cluster, departed, forgetDeparted, serverNames, troubleLines } from "./health.js";
import { code, heading, table } from "./parts.js";
import { t } from "./text.js";
import { webhookCard } from "./webhook.js";

/** @import { Cluster, Member, Poll } from "./types.js" */

export function clusterView() {
  const lines = troubleLines();
  return [
    heading(t.cluster, "", departed().length > 0 && button("small", t.forgetDeparted, forgetDeparted)),
    lines.length
      ? lines.map((line) => notice("error", line))
      : notice("success", cluster.value && !cluster.stale && t.healthy),
    cluster.show((view) => [
      div(
        "figures",
        Object.entries(view.servers).map(([server, up]) =>
          div(
            "card server",
            h("b", null, wordFor(serverNames, server)),
            span(`badge ${up ? "good" : "bad"}`, up ? t.up : t.down),
          ),
        ),
      ),
      div("card stack", h("h2", null, t.services), memberTable(view)),
      view.last_poll && lastPoll(view.last_poll),
    ]),
    webhookCard(),
  ];
}

/** @param {Cluster} view */
function memberTable({ members, leader, catalog_version: latest }) {
  /** @param {Member} member */
  const catalogOf = ({ catalog_version: version }) =>
    version === undefined
      ? "–"
      : span(`badge ${version < latest ? "wary" : "good"}`, version < latest ? t.behind : t.current);
  return table(
    members.toSorted((a, b) => a.name.localeCompare(b.name)),
    (member) => member.id,
    [
      {
        title: t.name,
        kind: "wide",
        cell: (member) => [
          h("b", null, member.name),
          " ",
          member.name === leader && member.role === "coupon-sync" && span("badge calm", t.leader),
        ],
      },
      { title: t.role, cell: (member) => member.role },
      { title: t.address, cell: (member) => code(member.addr) },
      { title: t.started, cell: (member) => formatExactTime(member.started_at) },
      { title: t.catalog, cell: catalogOf },
    ],
  );
}

/** @param {Poll} poll */
function lastPoll(poll) {
  return div(
    "card stack",
    div("spread", h("h2", null, t.upstream), span("hint", formatExactTime(poll.at))),
    poll.ok ? p("", t.pollResult(poll.seen, poll.changed)) : notice("error", reworded(poll.error ?? t.down)),
    poll.skipped?.map(({ id, cause }) => notice("warning", [t.skipped, " ", code(id), `: ${reworded(cause)}`])),
    poll.warnings?.map((warning) =>
      notice("warning", [code(warning.activity_id ?? ""), `: ${reworded(warning.detail)}`]),
    ),
    poll.missing?.map((id) => notice("warning", [t.noLongerListed, " ", code(id)])),
  );
}
