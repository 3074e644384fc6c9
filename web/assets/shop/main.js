import { questionDialog } from "../shared/dialog.js";
import { icon } from "../shared/icons.js";
import { route, watchRoute } from "../shared/router.js";
import { common } from "../shared/text.js";
import { div, h, mount, redraw, span } from "../shared/view.js";
import { brand, button, languageButton, navigation } from "../shared/widgets.js";
import { accountDialog, openAccountDialog, shopperName } from "./account-dialog.js";
import { catalog, turnCatalog } from "./catalog.js";
import { claimDialog } from "./claim-dialog.js";
import { resumeClaims } from "./claim-sending.js";
import { claims } from "./claims.js";
import { serverNow } from "./clock.js";
import { drawView } from "./draw-view.js";
import { newsView } from "./news.js";
import { orders, ordersPoller, unpaidOrders } from "./orders.js";
import { couponsView, ordersView } from "./orders-view.js";
import { photo } from "./picture.js";
import { salesView } from "./sales-view.js";
import { adoptLinkedToken, session, sessionPoller } from "./session.js";
import { t } from "./text.js";

function page() {
  const [section = "", saleId] = route();
  const personal = section === "orders" || section === "coupons";
  const hasOrders = orders.byId.size > 0 || claims.underWay.length > 0;
  const stale = personal ? ordersPoller.problem && hasOrders : catalog.problem && catalog.value;
  const name = session.shop?.name ?? t.shopName;
  if (document.title !== name) document.title = name;
  return [
    h(
      "header",
      { class: "top" },
      div(
        "top-row",
        brand(name, photo(session.shop?.logo_url)),
        tabs(personal ? section : ""),
        div("actions", languageButton(), accountButton()),
      ),
      newsView(Boolean(stale)),
    ),
    h("main", { tabIndex: -1 }, content(section, saleId)),
    session.shop?.demo && h("footer", { class: "hint" }, t.demoShop, " ", h("a", { href: "/console/" }, t.openConsole)),
    claimDialog(),
    accountDialog(),
    questionDialog(),
  ];
}

/**
 * @param {string} section
 * @param {string | undefined} saleId
 */
function content(section, saleId) {
  if (section === "orders") return ordersView();
  if (section === "coupons") return couponsView();
  return section === "draws" && saleId ? drawView(saleId) : salesView(saleId);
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
  const label = session.shopperId ? shopperName() : sessionPoller.value ? common.signIn : t.accountShort;
  return button(
    `small account ${session.shopperId ? "signed-in" : ""}`,
    [icon("user"), span("", label)],
    openAccountDialog,
  );
}

/** Moves the countdowns on, as each of the server's seconds begins. */
function tick() {
  if (!document.hidden) redraw();
  setTimeout(tick, 1005 - (serverNow() % 1000));
}

resumeClaims();
watchRoute(() => {
  adoptLinkedToken();
  turnCatalog();
});
mount(page);
for (const poller of [catalog, sessionPoller, ordersPoller]) poller.refresh();
tick();
