// Puts an admin's typing on top of a sale that was saved meanwhile.
import { valueAt } from "./draft.js";
import { saleShape } from "./shape.js";

/** @import { FieldChange } from "../types.js" */
/** @import { Part } from "./draft.js" */
/** @import { Shape } from "./shape.js" */

/** @typedef {FieldChange & {overruled?: boolean}} TheirChange overruled if the draft has another value there */

/**
 * @param {Part} mine
 * @param {Part} theirs the sale as it is stored now, which becomes the new draft
 * @param {boolean} ownSave theirs is an earlier state of mine, so that mine is right throughout
 * @returns {TheirChange[]}
 */
export function rebase(mine, theirs, ownSave) {
  /** @type {TheirChange[]} */
  const changes = [];

  /** @type {(shape: Shape, my: Part, their: Part, path: string) => void} */
  const mergePart = (shape, my, their, path) => {
    Object.assign(their, { key: my.key, removed: my.removed, unfolded: my.unfolded });
    for (const { name } of shape.fields) {
      const typed = ownSave || my.texts[name] !== my.base[name];
      if (typed) their.texts[name] = my.texts[name];
      if (their.base[name] === my.base[name]) continue;
      const [from, to] = [valueAt(my.stored, name), valueAt(their.stored, name)];
      if (from === to) continue;
      changes.push({ field: path + name, from, to, overruled: their.texts[name] !== their.base[name] });
    }
    for (const [name, rowShape] of shape.lists) {
      their.lists[name] = mergeRows(rowShape, my.lists[name] ?? [], their.lists[name] ?? [], path + name);
    }
  };

  /** @type {(shape: Shape, myRows: Part[], theirRows: Part[], path: string) => Part[]} */
  const mergeRows = (shape, myRows, theirRows, path) => {
    /** @param {Part} row */
    const idOf = (row) => (row.stored ? row.base : row.texts)[shape.identity];
    const unmatched = new Set(myRows);
    for (const their of theirRows) {
      const my = myRows.find((row) => unmatched.has(row) && idOf(row) === idOf(their));
      if (my) {
        unmatched.delete(my);
        mergePart(shape, my, their, `${path}[${idOf(their)}].`);
      } else {
        their.removed = ownSave;
        changes.push({ field: `${path}[${idOf(their)}]`, from: null, to: their.stored ?? null });
      }
    }
    for (const my of unmatched) {
      if (!my.stored) continue;
      changes.push({ field: `${path}[${idOf(my)}]`, from: my.stored, to: null });
      Object.assign(my, { stored: undefined, removed: my.removed || !ownSave });
    }
    return [...theirRows, ...unmatched];
  };

  mergePart(saleShape, mine, theirs, "");
  return changes;
}
