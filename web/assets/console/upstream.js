// What the admin should know of a sale's entry in the upstream coupon service.
import { formatExactTime } from "../shared/format.js";
import { notice } from "../shared/widgets.js";
import { reworded } from "./details.js";
import { t } from "./text.js";

/** @import { AdminActivity } from "./types.js" */

/** @param {AdminActivity} sale */
export function upstreamNotices({ upstream, state, enabled }) {
  if (!upstream) return null;
  const { missing_since: missingSince, error, warnings = [] } = upstream;
  const fate = state === "ended" ? "" : enabled ? t.missingKept : t.missingDisabled;
  return [
    notice(fate ? "warning" : "info", missingSince && `${t.missingSince(formatExactTime(missingSince))} ${fate}`),
    notice("error", error && `${t.entrySkipped} ${reworded(error)}`),
    warnings.map(({ detail }) => notice("warning", `${t.entryWarning} ${reworded(detail)}`)),
  ];
}
