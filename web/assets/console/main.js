import { questionDialog } from "../shared/dialog.js";
import { route, takeLinkedToken, watchRoute } from "../shared/router.js";
import { common } from "../shared/text.js";
import { div, h, mount } from "../shared/view.js";
import { brand, button, languageButton, linkButton, navigation } from "../shared/widgets.js";
import { admin, signOut } from "./admin.js";
import { auditView } from "./audit-view.js";
import { blocksView } from "./blocks-view.js";
import { clusterView } from "./cluster-view.js";
import { couponsView } from "./coupons-view.js";
import { deadLettersView } from "./dead-letters-view.js";
import { openEditor } from "./editor/editor.js";
import { editorView } from "./editor/view.js";
import { entriesView } from "./entries-view.js";
import { clearComplaint, feedback } from "./feedback.js";
import { healthLink, waitingLetters, waitingRefunds } from "./health.js";
import { notForThisRole, signedInAs } from "./identity.js";
import { importView } from "./import-view.js";
import { liveView } from "./live-view.js";
import { logView } from "./log-view.js";
import { ordersView } from "./orders-view.js";
import { refundsView } from "./refunds-view.js";
import { reportView } from "./report-view.js";
import { refreshResources } from "./resource.js";
import { may } from "./roles.js";
import { salePage } from "./sale-page.js";
import { salesView } from "./sales-view.js";
import { signIn, signInView } from "./sign-in-view.js";
import { staffView } from "./staff-view.js";
import { t } from "./text.js";

/** @import { IconName } from "../shared/icons.js" */
/** @import { View } from "../shared/view.js" */
/** @import { Ability } from "./roles.js" */
/** @import { Page } from "./types.js" */

/** @typedef {{path: string, view: () => View, needs?: Ability}} Screen */

/** @type {(Screen & {label: string, picture: IconName, waiting?: {value: Page<object> | null}})[]} */
const sections = [
  { path: "", label: t.live, picture: "chart", view: liveView },
  { path: "sales", label: t.sales, picture: "tag", view: salesView },
  { path: "import", label: t.import, picture: "upload", view: importView, needs: "changeSales" },
  { path: "orders", label: t.orders, picture: "receipt", view: ordersView },
  { path: "refunds", label: t.refundsDue, picture: "undo", view: refundsView, waiting: waitingRefunds },
  { path: "blocks", label: t.blocks, picture: "user", view: blocksView },
  { path: "dead-letters", label: t.deadLetters, picture: "mail", view: deadLettersView, waiting: waitingLetters },
  { path: "audit", label: t.audit, picture: "shield", view: auditView },
  { path: "cluster", label: t.cluster, picture: "servers", view: clusterView },
  { path: "log", label: t.log, picture: "list", view: logView, needs: "readLog" },
  { path: "staff", label: t.staff, picture: "key", view: staffView, needs: "manageKeys" },
];

/** @type {Screen[]} The pages about one sale, as in #/coupons/ID. */
const salePages = [
  { path: "new", view: editorView, needs: "changeSales" },
  { path: "edit", view: editorView, needs: "changeSales" },
  { path: "report", view: () => salePage(reportView) },
  { path: "entries", view: () => salePage(entriesView) },
  { path: "coupons", view: () => salePage(couponsView), needs: "changeCoupons" },
];

const editing = () => route()[0] === "new" || route()[0] === "edit";

/** @param {Page<object> | null} [first] page of a list */
const countOf = (first) => (first?.next ? `${first.data.length}+` : first?.data.length);

function page() {
  if (!admin.token) return signInView(enter);
  /** @type {Screen} */
  const screen = [...sections, ...salePages].find(({ path }) => path === route()[0]) ?? { path: "", view: liveView };
  const links = sections
    .filter(({ needs }) => may(needs))
    .map((link) => ({ ...link, count: countOf(link.waiting?.value) }));
  return div(
    "shell",
    h(
      "header",
      { class: "side" },
      brand(t.consoleName),
      navigation(links, salePages.includes(screen) ? "sales" : screen.path),
      div("standing", healthLink(), signedInAs()),
      div(
        "actions",
        linkButton("quiet shop-link", t.openShop, "/"),
        languageButton(),
        button("quiet", common.signOut, signOut),
      ),
    ),
    h(
      "main",
      { class: "stack", tabIndex: -1 },
      h(
        "div",
        { key: editing() ? "editor" : route().join("/"), class: "stack" },
        may(screen.needs) ? screen.view() : notForThisRole(),
      ),
      feedback(),
    ),
    questionDialog(),
  );
}

function enter() {
  const linked = takeLinkedToken("#/");
  if (linked) signIn(linked, enter);
  if (!admin.token) return;
  clearComplaint();
  if (editing()) openEditor(route()[1] ?? "");
  refreshResources();
}

document.title = t.pageTitle;
watchRoute(enter);
mount(page);
