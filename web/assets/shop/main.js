import { questionDialog } from "../shared/dialog.js";
import { icon } from "../shared/icons.js";
import { route, watchRoute } from "../shared/router.js";
import { common } from "../shared/text.js";
import { div, h, mount, redraw, span } from "../shared/view.js";
import { brand, button, languageButton, navigation, notice } from "../shared/widgets.js";
import { accountDialog, openAccountDialog, shopperName } from "./account-dialog.js";
import { catalog, catalogPoller } from "./catalog.js";
import { claimDialog } from "./claim-dialog.js";
import { resumeClaims } from "./claims.js";
import { serverNow } from "./clock.js";
import { ordersPoller, unpaidOrders } from "./orders.js";
import { couponsView, ordersView } from "./orders-view.js";
import { salesView } from "./sales-view.js";
import { adoptLinkedToken, session, sessionPoller } from "./session.js";
import { t } from "./text.js";

function page() {
  const [section = "", saleId] = route();
  const personal = section === "orders" || section === "coupons";
  return [
    h(
      "header",
      { class: "top" },
      div(
        "top-row",
        brand(t.shopName),
        tabs(personal ? section : ""),
        div("actions", languageButton(), accountButton()),
      ),
    ),
    h(
      "main",
      { tabIndex: -1 },
      notice("warning", catalog.sales && catalogPoller.problem && !personal && t.stale),
      section === "orders" ? ordersView() : section === "coupons" ? couponsView() : salesView(saleId),
    ),
    session.shop?.demo && h("footer", { class: "hint" }, t.demoShop, " ", h("a", { href: "/console/" }, t.openConsole)),
    claimDialog(),
    accountDialog(),
    questionDialog(),
  ];
}

/** @param {string} current */
function tabs(current) {
  return navigation(
    [
      { path: "", label: t.sales, picture: "bolt" },
      { path: "orders", label: t.myOrders, picture: "receipt", count: unpaidOrders().length },
      { path: "coupons", label: t.myCoupons, picture: "ticket" },
    ],
    current,
  );
}

function accountButton() {
  return button(
    "small account",
    [icon("user"), span("", session.shopperId ? shopperName() : common.signIn)],
    openAccountDialog,
  );
}

/** Moves the countdowns on, as each of the server's seconds begins. */
function tick() {
  if (!document.hidden) redraw();
  setTimeout(tick, 1005 - (serverNow() % 1000));
}

document.title = t.shopName;
watchRoute(adoptLinkedToken);
mount(page);
resumeClaims();
for (const poller of [catalogPoller, sessionPoller, ordersPoller]) poller.refresh();
tick();
