// What is wrong with the cluster, and what waits for staff. Every page shows it in the menu.
import { icon } from "../shared/icons.js";
import { wordFor } from "../shared/language.js";
import { tabStorage } from "../shared/storage.js";
import { common } from "../shared/text.js";
import { h, redraw, span } from "../shared/view.js";
import { reworded } from "./details.js";
import { sampleCluster } from "./history.js";
import { Resource } from "./resource.js";
import { t } from "./text.js";

/** @import { Cluster, DeadLetter, Page, RefundDue, Trouble } from "./types.js" */

export const serverNames = { redis: "Redis", rabbitmq: "RabbitMQ", zookeeper: "ZooKeeper", mysql: "MySQL" };
const roles = ["node", "coupon-sync", "order-service"];

/** @type {Set<string>} The cluster knows only who is there, so the tab remembers who was. */
const seen = new Set(tabStorage.read("members", []));

/** @type {Resource<Cluster>} */
export const cluster = new Resource(() => "/cluster", {
  everyMS: 1000,
  onValue(view) {
    sampleCluster(view);
    for (const { name } of view.members) seen.add(name);
    tabStorage.write("members", [...seen]);
  },
});

/** @type {Resource<Page<DeadLetter>>} */
export const waitingLetters = new Resource(() => "/dead-letters", { everyMS: 10_000 });

/** @type {Resource<Page<RefundDue>>} */
export const waitingRefunds = new Resource(() => "/refunds-due?settled=false", { everyMS: 10_000 });

/** Members that this tab has seen, and that are gone. Without ZooKeeper, nobody knows who is a member. */
export function departed() {
  const view = cluster.value;
  return view?.servers.zookeeper ? [...seen].filter((name) => !view.members.some((one) => one.name === name)) : [];
}

export function forgetDeparted() {
  for (const name of departed()) seen.delete(name);
  redraw();
}

/** Those, and the services of which none runs. */
function absent() {
  // coupon-sync answers for the cluster whichever server is down, but needs MySQL to check a key.
  if (cluster.problem?.code === "unavailable") {
    if (cluster.problem.message.includes("MySQL")) return ["MySQL"];
    // That is nginx's wording. An order-service that runs names what it lacks.
    const alsoGone = waitingLetters.problem?.message.startsWith("the service is not answering");
    return alsoGone ? ["coupon-sync", "order-service"] : ["coupon-sync"];
  }
  const view = cluster.value;
  const idle = view?.servers.zookeeper ? roles.filter((role) => !view.members.some((one) => one.role === role)) : [];
  return [...new Set([...idle, ...departed()])];
}

/**
 * Puts a trouble in a line: what it is about, who meets it, and what was said.
 * @param {Trouble} trouble
 */
export function troubleLine({ about, members, detail }) {
  return `${wordFor(serverNames, about)}${members?.length ? ` (${members.join(", ")})` : ""}: ${reworded(detail)}`;
}

export function troubleLines() {
  const names = absent();
  const reported = cluster.problem ? [] : (cluster.value?.troubles ?? []);
  return [...reported.map(troubleLine), ...(names.length ? [t.notAnswering(names.join(", "))] : [])];
}

/** One line that is always there, so that bad news moves nothing. */
export function healthLink() {
  const reported = cluster.problem ? [] : (cluster.value?.troubles ?? []);
  const names = [...new Set([...reported.map(({ about }) => wordFor(serverNames, about)), ...absent()])];
  const fine = cluster.value ? t.allIsWell : common.loading;
  const wrong = names.length ? t.troubleWith(names.join(", ")) : cluster.stale && t.healthUnknown;
  return h(
    "a",
    { class: `health ${wrong ? "bad" : ""}`, href: "#/cluster" },
    icon(wrong ? "alert" : cluster.value ? "check" : "clock"),
    span("", wrong || fine),
  );
}
