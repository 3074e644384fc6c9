// Added to every page under test.

/** The visible element that matches and shows the text. An open dialog hides all behind it, as it does for a user. */
globalThis.findShown = (selector, text) => {
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  const found = [...document.querySelectorAll(selector)].find(
    (element) => (!dialog || dialog.contains(element)) && element.checkVisibility() && element.innerText.includes(text),
  );
  if (!found) throw new Error(`not shown; the page says: ${(dialog ?? document.body).innerText.slice(0, 1500)}`);
  return found;
};

let lastClick = null;
addEventListener("click", (click) => (lastClick = click), { capture: true });

/** Where a user would click that element. */
globalThis.pointOf = (selector, text) => {
  const element = findShown(selector, text);
  if (element.disabled) throw new Error("it is disabled");
  element.scrollIntoView({ block: "center" });
  const { x, y, width, height } = element.getClientRects()[0]; // A link may wrap.
  const point = [x + width / 2, y + height / 2];
  if (!element.contains(document.elementFromPoint(...point))) throw new Error("it is covered");
  const justClicked = lastClick && performance.now() - lastClick.timeStamp < 650;
  if (justClicked && Math.hypot(point[0] - lastClick.clientX, point[1] - lastClick.clientY) < 40) {
    throw new Error("it would be a double click");
  }
  return point;
};

globalThis.setValue = (name, value) => {
  const element = findShown(`[name="${name}"]`, "");
  element.value = value;
  if (element.value !== value) throw new Error("it does not take that value");
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  return true;
};

globalThis.seriousFindings = async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
};
