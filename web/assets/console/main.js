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
import { importView } from "./import-view.js";
import { liveView } from "./live-view.js";
import { ordersView } from "./orders-view.js";
import { refundsView } from "./refunds-view.js";
import { reportView } from "./report-view.js";
import { refreshResources } from "./resource.js";
import { salePage } from "./sale-page.js";
import { salesView } from "./sales-view.js";
import { signIn, signInView } from "./sign-in-view.js";
import { t } from "./text.js";

const sections = /** @type {const} */ ([
  { path: "", label: t.live, picture: "chart", view: liveView },
  { path: "sales", label: t.sales, picture: "tag", view: salesView },
  { path: "import", label: t.import, picture: "upload", view: importView },
  { path: "orders", label: t.orders, picture: "receipt", view: ordersView },
  { path: "refunds", label: t.refundsDue, picture: "undo", view: refundsView, waiting: waitingRefunds },
  { path: "blocks", label: t.blocks, picture: "user", view: blocksView },
  { path: "dead-letters", label: t.deadLetters, picture: "mail", view: deadLettersView, waiting: waitingLetters },
  { path: "audit", label: t.audit, picture: "shield", view: auditView },
  { path: "cluster", label: t.cluster, picture: "servers", view: clusterView },
]);

/** The pages about one sale, as in #/coupons/ID. */
const salePages = [
  { path: "report", view: reportView },
  { path: "entries", view: entriesView },
  { path: "coupons", view: couponsView },
];

const editing = () => route()[0] === "new" || route()[0] === "edit";

function page() {
  if (!admin.token) return signInView(enter);
  const section = sections.find(({ path }) => path === route()[0]) ?? sections[0];
  const ofSale = salePages.find(({ path }) => path === route()[0]);
  const links = sections.map((link) => ({ ...link, count: "waiting" in link ? link.waiting.value?.data.length : 0 }));
  return div(
    "shell",
    h(
      "header",
      { class: "side" },
      brand(t.consoleName),
      navigation(links, editing() || ofSale ? "sales" : section.path),
      healthLink(),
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
        editing() ? editorView() : ofSale ? salePage(ofSale.view) : section.view(),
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
