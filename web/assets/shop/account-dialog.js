// Signing up, in and out.
import { dialog } from "../shared/dialog.js";
import { asProblem } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { common } from "../shared/text.js";
import { h, p, redraw } from "../shared/view.js";
import { button, field, form, loading, notice, submitButton } from "../shared/widgets.js";
import { leaveForLogin, session, sessionEvents, sessionPoller, signIn, signOut } from "./session.js";
import { explain, t } from "./text.js";

/** @type {{creating: boolean, busy: boolean, error: string, next?: () => void} | null} */
let state = null;

export function openAccountDialog() {
  state = { creating: false, busy: false, error: "" };
  redraw();
}

/**
 * Goes ahead now, or once the shopper has signed in.
 * @param {() => void} next
 */
export function whenSignedIn(next) {
  if (session.shopperId) return next();
  state = { creating: false, busy: false, error: "", next };
  redraw();
}

sessionEvents.addEventListener("change", () => {
  if (session.expired) openAccountDialog();
});

function dismiss() {
  state = null;
  redraw();
}

export const shopperName = () => session.shopperId?.replace(/^local:/, "") ?? "";

/** @param {() => Promise<void>} action */
async function attempt(action) {
  const current = state;
  if (!current) return;
  Object.assign(current, { busy: true, error: "" });
  redraw();
  try {
    await action();
    if (state === current) current.next?.();
    dismiss();
  } catch (error) {
    const problem = asProblem(error);
    Object.assign(current, { busy: false, error: wordFor(t.accountRefusals, problem.code, explain(problem)) });
    redraw();
  }
}

export function accountDialog() {
  if (!state) return null;
  const error = notice("error", state.error);
  if (session.shopperId) {
    return dialog(
      "account",
      t.account,
      dismiss,
      p("name", t.signedInAs(shopperName())),
      error,
      button("", common.signOut, () => attempt(signOut), { disabled: state.busy }),
    );
  }
  const title = state.creating ? t.createAccount : common.signIn;
  return dialog(
    "sign-in",
    title,
    dismiss,
    error ?? notice("warning", session.expired && t.loginExpired),
    waysIn(state),
  );
}

/** @param {NonNullable<typeof state>} current */
function waysIn(current) {
  if (!session.shop) return sessionPoller.problem ? notice("error", explain(sessionPoller.problem)) : loading();
  const { accounts, login_url: loginURL } = session.shop;
  return [
    accounts ? passwordForm(current) : p("muted", loginURL ? t.shopLoginHint : t.openFromShop),
    loginURL && button(accounts ? "" : "primary", t.shopLogin, () => leaveForLogin(loginURL)),
  ];
}

/** @param {NonNullable<typeof state>} current */
function passwordForm(current) {
  const { creating, busy } = current;
  const toggle = () => {
    Object.assign(current, { creating: !creating, error: "" });
    redraw();
  };
  const username = h("input", {
    name: "username",
    required: true,
    autofocus: true,
    autocomplete: "username",
    autocapitalize: "none",
    spellcheck: false,
  });
  const password = h("input", {
    name: "password",
    type: "password",
    required: true,
    autocomplete: creating ? "new-password" : "current-password",
  });
  return form(
    "stack",
    (value) => attempt(() => signIn(creating ? "accounts" : "login", value("username").trim(), value("password"))),
    field(t.username, username, creating ? t.usernameHint : undefined),
    field(t.password, password, creating ? t.passwordHint : undefined),
    submitButton(creating ? t.createAccount : common.signIn, busy),
    button("quiet", creating ? t.haveAccount : t.newHere, toggle),
  );
}
