// Erasing a shopper, at their request.
import { formatCount } from "../shared/format.js";
import { h } from "../shared/view.js";
import { button, field } from "../shared/widgets.js";
import { call, scanTimeoutMS } from "./admin.js";
import { askFirst } from "./feedback.js";
import { applyFilters } from "./filters.js";
import { checkbox } from "./parts.js";
import { t } from "./text.js";

/** @param {string} suggested a shopper's id, or "" */
export function eraseButton(suggested) {
  const input = {
    name: "shopper_id",
    required: true,
    defaultValue: suggested,
    autocomplete: "off",
    autocapitalize: "none",
  };
  const question = {
    title: t.eraseShopper,
    explanation: t.eraseHint,
    fields: [
      field(t.shopper, h("input", input), t.exactIdHint),
      checkbox(t.eraseIsFinal, { name: "sure", required: true }),
    ],
    yes: t.erase,
  };
  return button("small erase", t.eraseShopper, () => askFirst(question, (value) => erase(value("shopper_id").trim())));
}

/**
 * @param {string} id
 * @returns {Promise<string | import("./feedback.js").Message>}
 */
async function erase(id) {
  /** @type {import("./types.js").Erasure} */
  const { blocked, ...places } = await call("/shoppers/erase", {
    method: "POST",
    json: { shopper_id: id },
    timeoutMS: scanTimeoutMS,
  });
  const found = Object.values(places).some((count) => count > 0);
  if (found) applyFilters({ q: "" }); // The address would keep their id.
  const outcome = found ? t.erased(id, formatCount(places.orders), formatCount(places.entries)) : t.nothingToErase(id);
  return found && !blocked ? outcome : { tone: "warning", text: blocked ? `${outcome} ${t.blockHoldsId}` : outcome };
}
