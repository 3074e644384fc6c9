import { noAnswer, withQuery } from "../shared/http.js";
import { span } from "../shared/view.js";
import { button } from "../shared/widgets.js";
import { request } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { t } from "./text.js";

const exportTimeoutMS = 30 * 60_000;

/**
 * A link cannot carry the token. Fetching also means that a broken transfer leaves no partial file.
 * @param {string} list such as "orders"
 * @param {Record<string, string>} filters those of the list on the screen
 */
export function exportButtons(list, filters, label = t.exportList) {
  /** @param {string} format */
  const download = (format) =>
    act("export", async () => {
      const response = await request(withQuery(`/${list}/export`, { ...filters, format }), {
        timeoutMS: exportTimeoutMS,
      });
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await response.blob().catch(noAnswer));
      link.download = `${[list, filters.activity, filters.status].filter(Boolean).join("-")}.${format}`;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
      return t.exported(link.download);
    });
  return [
    span("hint", label),
    ["xlsx", "csv", "jsonl"].map((format) =>
      button("small", format.toUpperCase(), () => download(format), { disabled: isBusy("export") }),
    ),
  ];
}
