/**
 * Lays a fresh list over the one that is shown, so that no button moves under a finger.
 * New rows go last, and one that is no longer listed stays, as unlisted.
 * @template {{id: string, unlisted?: boolean}} Row
 * @param {Row[]} shown
 * @param {Row[]} listed
 * @param {boolean} takesMore false if new rows would push other buttons down
 * @returns {Row[]}
 */
export function keepPlaces(shown, listed, takesMore = true) {
  const fresh = new Map(listed.map((row) => [row.id, row]));
  const kept = shown.map((row) => fresh.get(row.id) ?? { ...row, unlisted: true });
  for (const { id } of shown) fresh.delete(id);
  return takesMore || shown.length === 0 ? [...kept, ...fresh.values()] : kept;
}
