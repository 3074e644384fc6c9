import { noAnswer, withQuery } from "../shared/http.js";
import { span } from "../shared/view.js";
import { button } from "../shared/widgets.js";
import { request } from "./admin.js";
import { act, isBusy } from "./feedback.js";
import { t } from "./text.js";

const exportTimeoutMS = 30 * 60_000;

/**
 * @param {(string | undefined)[]} nameParts
 * @param {string} format
 * @param {Blob} content
 * @returns {string} the file's name
 */
function save(nameParts, format, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = `${nameParts.filter(Boolean).join("-")}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return link.download;
}

/** @param {string} text an apostrophe keeps a spreadsheet from running it as a formula, or altering it as a number */
const csvCell = (text) => `"${text.replace(/^(?=[=+\-@＝＋－＠#'\s]|0\d+$|\d{12,}$)/, "'").replaceAll('"', '""')}"`;

/**
 * Saves as CSV a list that the page holds whole.
 * @param {string[]} nameParts
 * @param {Record<string, string>[]} rows
 */
export function saveTable(nameParts, rows) {
  const lines = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map(
    (cells) => `${cells.map(csvCell).join(",")}\r\n`,
  );
  save(nameParts, "csv", new Blob(["\ufeff", ...lines])); // Without the mark, Excel does not read UTF-8.
}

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
      const content = await response.blob().catch(noAnswer);
      return t.exported(save([list, filters.activity, filters.status], format, content));
    });
  return [
    span("hint", label),
    ["xlsx", "csv", "jsonl"].map((format) =>
      button("small", format.toUpperCase(), () => download(format), { disabled: isBusy("export") }),
    ),
  ];
}
