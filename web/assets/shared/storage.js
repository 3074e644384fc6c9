// Browsers may refuse storage. The pages then work on, and forget at a reload.

/** @param {() => Storage} open */
function storage(open) {
  return {
    /** @param {string} key */
    get(key) {
      try {
        return open().getItem(`flashsale.${key}`);
      } catch {
        return null;
      }
    },
    /**
     * @param {string} key
     * @param {string | null} value null removes the key
     */
    set(key, value) {
      try {
        if (value === null) open().removeItem(`flashsale.${key}`);
        else open().setItem(`flashsale.${key}`, value);
      } catch {
        // See above.
      }
    },
    /**
     * @template T
     * @param {string} key
     * @param {T} fallback
     * @returns {T}
     */
    read(key, fallback) {
      return JSON.parse(this.get(key) ?? "null") ?? fallback;
    },
    /**
     * @param {string} key
     * @param {object | null} value kept as JSON; null removes the key
     */
    write(key, value) {
      this.set(key, value && JSON.stringify(value));
    },
  };
}

export const browserStorage = storage(() => localStorage);
export const tabStorage = storage(() => sessionStorage);
