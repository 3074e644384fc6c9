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
  };
}

export const browserStorage = storage(() => localStorage);
export const tabStorage = storage(() => sessionStorage);
