// Cuts a file of coupon codes into parts that each fit a request.

/**
 * @typedef {object} Part
 * @property {Blob} body
 * @property {number} rowsBefore how many of the file's rows it leaves out ahead of its own
 */

const rowsPerPart = 20_000;
/** A character takes at most three bytes, and a request 10 MiB. */
const charactersPerPart = 3_000_000;
const rowsSearchedForHeadings = 50;

/** A row with its line end. One inside a quoted cell does not count. */
const row = /(?=.|[\r\n])(?:(?<=^|[,;\t\r\n])"[^"]*(?:""[^"]*)*"|[^\r\n])*(?:\r\n?|\n|$)/gs;
/** The headings under which the server looks for codes. */
const codeHeading =
  /^((coupon|discount|voucher|promo|promotion|gift)[ _-]?)?codes?$|^(coupon|voucher)s?$|^(优惠券?|券|兑换)码$/i;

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
 * The rows that every part of a table needs. A plain list has none.
 * @param {string[]} rows
 * @param {string} column
 */
function headOf(rows, column) {
  /** @param {string} cell */
  const namesCodes = (cell) => {
    const heading = cell.replaceAll('"', "").trim();
    return column ? heading.toLowerCase() === column.toLowerCase() : codeHeading.test(heading);
  };
  const headings = rows.slice(0, rowsSearchedForHeadings).find((one) => one.split(/[,;\t|]/).some(namesCodes));
  return [...rows.slice(0, 1).filter((first) => /^"?sep=/i.test(first)), ...(headings ? [headings] : [])];
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {string} column the heading of the codes, or "" for a usual one
 * @returns {Part[]}
 */
export function partsOf(bytes, column) {
  const rows = textOf(bytes)?.match(row);
  if (!rows) return [{ body: new Blob([bytes]), rowsBefore: 0 }];
  const head = headOf(rows, column);
  /** @type {Part[]} */
  const parts = [];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    for (let size = 0; end < Math.min(rows.length, start + rowsPerPart) && size < charactersPerPart; end++) {
      size += rows[end]?.length ?? 0;
    }
    const repeated = start > 0 ? head : [];
    parts.push({
      body: new Blob([[...repeated, ...rows.slice(start, end)].join("")]),
      rowsBefore: start - repeated.length,
    });
  }
  return parts;
}
