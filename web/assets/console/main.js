import { questionDialog } from "../shared/dialog.js";
import { route, takeLinkedToken, watchRoute } from "../shared/router.js";
import { common } from "../shared/text.js";
import { div, h, mount } from "../shared/view.js";
import { brand, button, languageButton, linkButton, navigation } from "../shared/widgets.js";
import { admin, keepToken } from "./admin.js";
import { auditView } from "./audit-view.js";
import { clusterView } from "./cluster-view.js";
import { deadLettersView } from "./dead-letters-view.js";
import { editor, openEditor } from "./editor.js";
import { editorView } from "./editor-view.js";
import { feedback } from "./feedback.js";
import { importView } from "./import-view.js";
import { liveView } from "./live-view.js";
import { ordersView } from "./orders-view.js";
import { refundsView } from "./refunds-view.js";
import { refreshResources } from "./resource.js";
import { salesView } from "./sales-view.js";
import { signIn, signInView } from "./sign-in-view.js";
import { t } from "./text.js";

const sections = /** @type {const} */ ([
  { path: "", label: t.live, picture: "chart", view: liveView },
  { path: "sales", label: t.sales, picture: "tag", view: salesView },
  { path: "import", label: t.import, picture: "upload", view: importView },
  { path: "orders", label: t.orders, picture: "receipt", view: ordersView },
  { path: "refunds", label: t.refundsDue, picture: "undo", view: refundsView },
  { path: "dead-letters", label: t.deadLetters, picture: "mail", view: deadLettersView },
  { path: "audit", label: t.audit, picture: "shield", view: auditView },
  { path: "cluster", label: t.cluster, picture: "servers", view: clusterView },
]);

const editing = () => route()[0] === "new" || route()[0] === "edit";

function page() {
  // A draft outlives a new sign-in.
  if (!admin.token) return signInView(editor.draft ? refreshResources : enter);
  const section = sections.find(({ path }) => path === route()[0]) ?? sections[0];
  return div(
    "shell",
    h(
      "header",
      { class: "side" },
      brand(t.consoleName),
      navigation([...sections], editing() ? "sales" : section.path),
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
      h("div", { key: location.hash, class: "stack" }, editing() ? editorView() : section.view()),
      feedback(),
    ),
    questionDialog(),
  );
}

function signOut() {
  keepToken(null);
  location.reload(); // Drops all that was read with the token.
}

function enter() {
  const linked = takeLinkedToken("#/");
  if (linked) signIn(linked, enter);
  if (!admin.token) return;
  if (editing()) openEditor(route()[1]);
  refreshResources();
}

document.title = t.pageTitle;
watchRoute(enter);
mount(page);
