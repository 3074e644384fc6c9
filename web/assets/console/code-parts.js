// Cuts a file of coupon codes into parts that each fit a request. The first is the
// file's top, and every other repeats it: so each has the headings, wherever they
// stand, and only the server needs to know how to find them.

/**
 * @typedef {object} Part
 * @property {Blob} body
 * @property {number} rowsBefore how many of the file's rows it leaves out ahead of its own
 */

const rowsPerPart = 20_000;
/** A character takes at most three bytes, and a request 10 MiB. */
const charactersPerPart = 3_000_000;
/** Twice as many filled rows as the server searches for headings, so that codes are among them. */
const rowsOfTop = 100;

/** A row with its line end. One inside a quoted cell does not count. */
const row = /(?=.|[\r\n])(?:(?<=^|[,;\t\r\n])"[^"]*(?:""[^"]*)*"|[^\r\n])*(?:\r\n?|\n|$)/gs;

/**
 * @param {Uint8Array} bytes
 * @returns {string | null} null for a workbook, or an encoding that only the server can tell
 */
function textOf(bytes) {
  const start = bytes.slice(0, 4).toString();
  if (start === "80,75,3,4") return null;
  const encoding = start.startsWith("255,254") ? "utf-16le" : start.startsWith("254,255") ? "utf-16be" : "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Part[]}
 */
export function partsOf(bytes) {
  const rows = textOf(bytes)?.match(row);
  if (!rows || (rows.length <= rowsPerPart && bytes.length <= charactersPerPart)) {
    return [{ body: new Blob([bytes]), rowsBefore: 0 }];
  }
  let end = 0;
  for (let filled = 0; end < rows.length && filled < rowsOfTop; end++) {
    if (/[^\s,;"]/.test(rows[end] ?? "")) filled++;
  }
  const top = rows.slice(0, end);
  const parts = [{ body: new Blob(top), rowsBefore: 0 }];
  for (let start = end; start < rows.length; start = end) {
    for (let size = 0; end < Math.min(rows.length, start + rowsPerPart) && size < charactersPerPart; end++) {
      size += rows[end]?.length ?? 0;
    }
    parts.push({ body: new Blob([...top, rows.slice(start, end).join("")]), rowsBefore: start - top.length });
  }
  return parts;
}
