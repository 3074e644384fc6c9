import { formatExactTime } from "../shared/format.js";
import { wordFor } from "../shared/language.js";
import { div, h, p, span } from "../shared/view.js";
import { notice } from "../shared/widgets.js";
import { cluster } from "./history.js";
import { code, heading, table } from "./parts.js";
import { t } from "./text.js";
import { webhookCard } from "./webhook.js";

/** @import { Cluster, Member, Poll, Trouble } from "../shared/types.js" */

const serverNames = { redis: "Redis", rabbitmq: "RabbitMQ", zookeeper: "ZooKeeper", mysql: "MySQL" };
const roles = ["node", "coupon-sync", "order-service"];

/**
 * Puts a trouble in a line: what it is about, who meets it, and what was said.
 * @param {Trouble} trouble
 */
export function troubleLine({ about, members, detail }) {
  return `${wordFor(serverNames, about)}${members?.length ? ` (${members.join(", ")})` : ""}: ${detail}`;
}

/**
 * Returns a line for each trouble, and one for the services of which none runs.
 * @param {Cluster} view
 */
export function troubles({ servers, members, troubles: all }) {
  // Without ZooKeeper, nobody knows who is a member.
  const missing = servers.zookeeper ? roles.filter((role) => !members.some((member) => member.role === role)) : [];
  return [...all.map(troubleLine), ...(missing.length ? [t.notAnswering(missing.join(", "))] : [])];
}

export function clusterView() {
  return [
    heading(t.cluster, ""),
    cluster.show((view) => {
      const lines = troubles(view);
      return [
        lines.length ? lines.map((line) => notice("error", line)) : notice("success", t.healthy),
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
      ];
    }),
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
    poll.ok ? p("", t.pollResult(poll.seen, poll.changed)) : notice("error", poll.error ?? t.down),
    poll.skipped?.map(({ id, cause }) => notice("warning", [t.skipped, " ", code(id), `: ${cause}`])),
    poll.warnings?.map(({ activity_id: id, detail }) => notice("warning", [code(id ?? ""), `: ${detail}`])),
    poll.missing?.map((id) => notice("warning", [t.noLongerListed, " ", code(id)])),
  );
}
