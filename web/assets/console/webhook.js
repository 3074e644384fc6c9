// The webhook's position in the events, and moving it.
import { formatCount, formatExactTime } from "../shared/format.js";
import { div, h, p, span } from "../shared/view.js";
import { button, field, notice } from "../shared/widgets.js";
import { call } from "./admin.js";
import { reworded } from "./details.js";
import { askFirst } from "./feedback.js";
import { Resource } from "./resource.js";
import { may } from "./roles.js";
import { t } from "./text.js";

/** @import { Webhook } from "./types.js" */

/** @type {Resource<Webhook>} */
const webhook = new Resource(() => "/webhook", { everyMS: 2000, section: "cluster" });

export function webhookCard() {
  return h(
    "section",
    { class: "card stack webhook" },
    div("spread", h("h2", null, t.webhook), webhook.value && may("moveWebhook") && moveButton(webhook.value)),
    webhook.show(({ configured, delivered, latest, behind, waiting_since: since, error }) => [
      p(
        "",
        span(
          `badge ${configured ? (behind ? "wary" : "good") : ""}`,
          configured ? (behind ? t.behind : t.current) : t.webhookOff,
        ),
        " ",
        t.webhookPosition(delivered, latest),
      ),
      since && p("hint", (configured ? t.eventsWaiting : t.eventsKept)(formatCount(behind), formatExactTime(since))),
      notice("error", configured && error && reworded(error)),
    ]),
  );
}

/** @param {Webhook} position */
function moveButton({ delivered, latest }) {
  /** @param {(name: string) => string} value */
  const move = async (value) => {
    await call("/webhook", { method: "PUT", json: { delivered: value("delivered") } });
    await webhook.refresh();
    return t.webhookMoved;
  };
  const input = { name: "delivered", inputMode: "numeric", pattern: "[0-9]+", required: true, defaultValue: delivered };
  const question = {
    title: t.moveWebhookQuestion,
    explanation: t.moveWebhookHint,
    fields: field(t.goOnAfter, h("input", input), t.goOnAfterHint(latest)),
    yes: t.moveWebhook,
  };
  return button("small", t.moveWebhook, () => askFirst(question, move));
}
