// A quick run of taps on one spot means one thing. After the first of them the
// page may have put another control there, such as Pay where Claim was.

const runMS = 600;
const runPixels = 32;

/** @type {MouseEvent | null} */
let last = null;

/**
 * Keeps all but a run's first tap from buttons and links, unless they are marked data-repeats.
 * @param {MouseEvent} tap
 */
export function dropRepeatedTap(tap) {
  if (tap.detail === 0) return; // From a keyboard or a script.
  const repeated =
    last &&
    tap.timeStamp - last.timeStamp < runMS &&
    Math.hypot(tap.clientX - last.clientX, tap.clientY - last.clientY) < runPixels;
  const control = /** @type {Element} */ (tap.target).closest("a, button");
  if (control?.hasAttribute("data-repeats")) return;
  last = control || repeated ? tap : null; // A tap elsewhere ends the run.
  if (!control || !repeated) return;
  tap.preventDefault();
  tap.stopPropagation();
}
