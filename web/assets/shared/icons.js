import { h } from "./view.js";

const paths = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  bag: "M5.5 8h13l1 12.5h-15zM9 11V6.5a3 3 0 0 1 6 0V11",
  bolt: "M13.5 2.5 5 13.5h6l-1 8 9-11.5h-6.2z",
  box: "M12 3 4 7v10l8 4 8-4V7zM4 7l8 4 8-4M12 11v10M8 5l8 4",
  chart: "M4 4v16h16M8 15l3.5-5 3 3L20 6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
  close: "M6 6l12 12M18 6 6 18",
  gift: "M4 8h16v4H4zM5.5 12v8.5h13V12M12 8v12.5M12 8C7 8 6.5 3.5 9.2 3.5 11 3.5 12 6 12 8c0-2 1-4.5 2.8-4.5C17.5 3.5 17 8 12 8",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.2 12.3 20 3.5M16.5 7l3 3",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1",
  mail: "M3.5 6h17v12h-17zM3.5 7l8.5 6.5L20.5 7",
  receipt: "M6 3h12v18l-3-2-3 2-3-2-3 2zM9.5 8h5M9.5 12h5",
  servers: "M4 4.5h16v6H4zM4 13.5h16v6H4zM7.5 7.5h.1M7.5 16.5h.1",
  shield: "M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6zM9 12l2.2 2.2L15 10",
  tag: "M3.5 3.5h8l9 9-8 8-9-9zM8 8h.1",
  ticket: "M3 6h18v4a2 2 0 0 0 0 4v4H3v-4a2 2 0 0 0 0-4zM14.5 6v2M14.5 11v2M14.5 16v2",
  undo: "M9 5 4 10l5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5",
  user: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4.5 20.5c1-7 14-7 15 0",
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export function icon(name) {
  return h("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: paths[name] }));
}
